import { randomBytes } from 'node:crypto'
import { link, readFile, rm } from 'node:fs/promises'
import type { KeySource } from '../../manager/keys.ts'
import { KEY_BYTES, keys } from '../../store/index.ts'
import { draftOf, inHome, readIfThere, syncFolderOf, writePrivate } from '../home.ts'
import { CliError } from '../spec.ts'
import { takeSecret } from './values.ts'

/** A file's text, which is `first` unless it has one. Of processes that start together, all get the same. */
async function settled(file: string, first: string): Promise<string> {
  const text = await readIfThere(file)
  if (text !== undefined) return text
  const draft = await draftOf(file, first)
  await link(draft, file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error
  })
  await rm(draft)
  await syncFolderOf(file)
  return readFile(file, 'utf8')
}

/** Tells this computer's processes from others', for resources that only one computer can reach. */
export const hostId = async (): Promise<string> =>
  (await settled(inHome('host-id'), `${randomBytes(8).toString('hex')}\n`)).trim()

function parseKeys(text: string, source: string): keys.MasterKeys {
  const parsed = keys.parse(text)
  if (parsed) return parsed
  throw new CliError(
    `${source} must be ${KEY_BYTES} bytes in base64 or hex, such as \`openssl rand -base64 ${KEY_BYTES}\` prints.`,
  )
}

const textOf = (masterKeys: Buffer[]): string => masterKeys.map((key) => `${key.toString('base64')}\n`).join('')

/** `isAlone` says that no other process uses the store, so that this one may replace the key by itself. */
export function keySourceOf(isAlone: boolean): KeySource {
  const given = takeSecret('SLIPWAY_SECRET_KEY')
  if (given) return { read: async () => parseKeys(given, 'SLIPWAY_SECRET_KEY') }
  const file = inHome('secret.key')
  const read = async (): Promise<keys.MasterKeys> =>
    parseKeys(await settled(file, textOf([randomBytes(KEY_BYTES)])), file)
  return isAlone ? { read, write: (masterKeys) => writePrivate(file, textOf(masterKeys)) } : { read }
}
