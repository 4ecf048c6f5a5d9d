import { stat } from 'node:fs/promises'
import { join, normalize } from 'node:path'
import { z } from 'zod'
import { text } from '../../client/schemas/common.ts'
import { Refusal } from '../../engine/refusal.ts'

/** An npm package's package.json, when the package is an IaaS plugin. */
const manifest = z.object({
  version: text.min(1),
  main: text.default('index.js').transform((path) => normalize(path)),
  dependencies: z.record(text, text).default({}),
  slipway: z.object({
    iaas: z
      .string()
      .regex(/^[a-z]([a-z\d-]{0,61}[a-z\d])?$/, 'expected a name of lower-case letters, digits and hyphens'),
  }),
})

export type NodePlugin = { name: string; version: string; main: string }

const invalid = (why: string): Refusal => new Refusal('invalid_plugin_error', `This is not a plugin: ${why}`)

export async function readNodePlugin(root: string, packageJson: unknown): Promise<NodePlugin> {
  const { data, error } = manifest.safeParse(packageJson)
  if (!data) {
    const faults = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`)
    throw invalid(`its package.json is wrong. ${faults.join('; ')}`)
  }
  const { version, main, dependencies, slipway } = data
  const has = async (path: string): Promise<boolean> =>
    !path.startsWith('..') && Boolean((await stat(join(root, path)).catch(() => undefined))?.isFile())
  if (!(await has(main))) throw invalid(`it lacks its main file, ${main}. Build it before \`npm pack\`.`)
  for (const name of Object.keys(dependencies).filter((name) => name !== 'slipway')) {
    if (await has(join('node_modules', name, 'package.json'))) continue
    throw invalid(`it lacks its dependency ${name}, and nothing is installed for it. Set "bundleDependencies": true.`)
  }
  return { name: slipway.iaas, version, main }
}
