/** What crosses a plugin's boundary, so that a plugin can run in another process. */
export type Json = null | boolean | number | string | Json[] | JsonObject

export type JsonObject = { [key: string]: Json }
