import { existsSync, realpathSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { quoteIfNeeded } from '../../plugins/sdk/posix.ts'
import { cacheDir, homeDir } from './home.ts'
import { setting, variable } from './settings.ts'

export const MAIN = fileURLToPath(new URL('./main.js', import.meta.url))

function isOnPath(): boolean {
  // npm and npx put folders on PATH that the user's own shell lacks.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'))
  const first = folders.map((folder) => join(folder, 'slipway')).find((file) => existsSync(file))
  return first !== undefined && realpathSync(first) === realpathSync(MAIN)
}

export const isUnderSudo = (): boolean => process.getuid?.() === 0 && variable('SUDO_USER') !== undefined

/**
 * What to type in place of `slipway` to reach this same program and manager from the user's shell. That shell may lack
 * the variables that a script set, and sudo has a HOME and a PATH of its own.
 */
export function invocation(): string {
  const sudo = isUnderSudo()
  const variables = {
    SLIPWAY_HOME: sudo || setting('SLIPWAY_HOME') ? homeDir() : undefined,
    SLIPWAY_CACHE: sudo || setting('SLIPWAY_CACHE') ? cacheDir() : undefined,
    SLIPWAY_URL: URL.parse(setting('SLIPWAY_URL') ?? '')?.origin,
  }
  const assignments = Object.entries(variables).flatMap(([name, value]) =>
    value ? [`${name}=${quoteIfNeeded(value)}`] : [],
  )
  const program = !sudo && isOnPath() ? ['slipway'] : [process.execPath, MAIN].map(quoteIfNeeded)
  return [...(sudo ? ['sudo', 'env'] : []), ...assignments, ...program].join(' ')
}

/** Makes the commands that a message quotes work as printed. */
export const runnable = (message: string): string =>
  message.includes('`slipway ') ? message.replaceAll('`slipway ', () => `\`${invocation()} `) : message

/** A provider mostly waits, so it is not worth the 48 MB that V8 would set aside for new objects. */
export const PROVIDER_NODE_FLAGS = ['--max-semi-space-size=2']
