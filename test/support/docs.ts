// The manual's pages, and the commands that they show.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { binary, cacheDir } from './cache.ts'
import { type Home, inCheckout, MAIN } from './cli.ts'

export const HELM = join(cacheDir, 'helm-4.2.0/bin/helm')

export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(inCheckout('docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
]

export const textOf = (page: string) => readFileSync(inCheckout(page), 'utf8')

/** Each block of shell, as its commands. */
export const blocksOf = (page: string): string[][] =>
  [...textOf(page).matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) =>
    block
      .replaceAll(/\\\n */g, '')
      .split('\n')
      .filter((line) => /^[^#]/.test(line)),
  )

export function blockWith(page: string, text: string): string[] {
  const block = blocksOf(page).find((lines) => lines.some((line) => line.includes(text)))
  if (block) return block
  throw new Error(`${page} shows no ${text}`)
}

/** Runs commands as a reader would, in the home's folder, with `slipway`, `kubectl` and `helm` on PATH. */
export async function shellIn(home: Home, env = {}) {
  const bin = join(home.folder, 'bin')
  mkdirSync(bin)
  writeFileSync(join(bin, 'slipway'), `#!/bin/sh\nexec '${process.execPath}' '${MAIN}' "$@"\n`, { mode: 0o755 })
  symlinkSync(await binary('kubectl'), join(bin, 'kubectl'))
  symlinkSync(HELM, join(bin, 'helm'))
  return (lines: string[], more = {}) =>
    home.run('bash', ['-exo', 'pipefail', '-c', `exec </dev/null\n${lines.join('\n')}`], {
      PATH: `${bin}:${process.env.PATH}`,
      ...env,
      ...more,
    })
}
