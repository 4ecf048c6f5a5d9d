/** The bundler turns a protocol file into its text. */
declare module '*.proto' {
  const text: string
  export default text
}
