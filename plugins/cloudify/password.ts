import { randomInt } from 'node:crypto'
import { z } from 'zod'
import { forgetAttributes } from '../kit/operations.ts'
import { PluginError } from '../sdk/index.ts'
import { makeSecret, removeSecrets } from './own-secrets.ts'
import { settingsOf, task } from './settings.ts'

const ALPHABETS = {
  uppercase: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  lowercase: 'abcdefghijklmnopqrstuvwxyz',
  digits: '0123456789',
  symbols: '!#%+,-./:=?@^_~',
}

/** At least so many. -1 allows none. */
const least = z.int().min(-1).max(1000).default(0)

const Password = z.object({
  secret_name: z.string().optional(),
  use_secret_if_exists: z.boolean().default(false),
  length: z.int().min(6).max(1000),
  uppercase: least,
  lowercase: least,
  digits: least,
  symbols: least,
})

function newPassword(rules: z.infer<typeof Password>): string {
  const kinds = Object.entries(ALPHABETS).map(([kind, alphabet]) => ({
    alphabet,
    count: rules[kind as keyof typeof ALPHABETS],
  }))
  const allowed = kinds.flatMap(({ alphabet, count }) => (count < 0 ? [] : [alphabet])).join('')
  const draws = kinds.flatMap(({ alphabet, count }) => Array.from({ length: count }, () => alphabet))
  if (allowed === '' || draws.length > rules.length)
    throw new PluginError('invalid', `No password of ${rules.length} characters meets its rules.`)
  while (draws.length < rules.length) draws.push(allowed)
  const characters: string[] = []
  for (const alphabet of draws)
    characters.splice(randomInt(characters.length + 1), 0, alphabet.charAt(randomInt(alphabet.length)))
  return characters.join('')
}

export const password = {
  creation_validation: task(async (inputs, context) => newPassword(await settingsOf(Password, inputs, context))),
  create: task(async (inputs, context) => {
    const rules = await settingsOf(Password, inputs, context)
    const { secret_name: name = context.instance.node.id } = rules
    const isThere = rules.use_secret_if_exists && (await context.tenancy.secrets.get(name)) !== undefined
    if (!isThere) await makeSecret(name, newPassword(rules), context)
    context.instance.runtimeProperties.secret_name = name
  }),
  delete: task(async (_inputs, context) => {
    await removeSecrets(context)
    forgetAttributes(context.instance)
  }),
}
