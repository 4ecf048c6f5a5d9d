import { randomInt } from 'node:crypto'

/** From 0 up to, not including, 1. */
export type Random = () => number

const RANGE = 2 ** 47

export const systemRandom: Random = () => randomInt(RANGE) / RANGE

const LETTERS = 'abcdefghijklmnopqrstuvwxyz'
const ALPHABET = `${LETTERS}0123456789`

const pick = (alphabet: string, random: Random): string => alphabet.charAt(Math.floor(random() * alphabet.length))

/** 16 characters that fit every cloud's names and tags. */
export function newKey(random: Random): string {
  return Array.from({ length: 16 }, (_, position) => pick(position === 0 ? LETTERS : ALPHABET, random)).join('')
}

export function newUuid(random: Random): string {
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replaceAll(/[xy]/g, (mark) =>
    pick(mark === 'x' ? '0123456789abcdef' : '89ab', random),
  )
}
