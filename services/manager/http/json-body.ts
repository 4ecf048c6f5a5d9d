import { Refusal } from '../../engine/refusal.ts'

export const MOST_JSON_BYTES = 16 * 2 ** 20
const DEEPEST = 100

/** The parser's own message is not passed on, because it quotes the text. */
export function parseJson(text: string, what: string): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    throw new Refusal('bad_parameters_error', `${what}: expected JSON.`)
  }
  if (isDeeper(value, DEEPEST))
    throw new Refusal('bad_parameters_error', `${what}: nested deeper than ${DEEPEST} levels.`)
  return value
}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return levels === 0 || Object.values(value).some((member) => isDeeper(member, levels - 1))
}
