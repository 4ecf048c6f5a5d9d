// What services and plugins alike must know of the systems that they run on. It is no part of the published contracts.

/** The id of the user and of the group that own nothing. */
export const NOBODY = 65534

/** Makes any text one word of a shell command. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`
}

/** The same for a command that a person reads. */
export const quoteIfNeeded = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote(word))
