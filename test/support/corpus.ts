// Blueprints, each with what Cloudify's own parser made of it. The corpus is not part of the repository.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import { BlueprintError, inspect, planDeployment } from '../../services/dsl/index.ts'
import { readInputs, readPackage } from '../../services/packages/index.ts'

const corpus = process.env.DSL_CORPUS ?? fileURLToPath(new URL('../../../../shared/dsl-corpus', import.meta.url))

/** The options of a test that needs it. */
export const WITH_CORPUS = {
  skip: !existsSync(corpus) && `there is no corpus at ${corpus}; set DSL_CORPUS to its folder`,
}

const readJson = (path) => JSON.parse(readFileSync(join(corpus, path), 'utf8'))

export const samples = () => readJson('cases.json')
export const expectedOf = (sample) => readJson(sample.expected)

/** A copy of the sample's package under `scratch`, with its scripts. */
export function packageOf({ package: source, empty_files }, scratch: string): string {
  const root = join(scratch, source)
  if (!existsSync(root)) cpSync(join(corpus, source), root, { recursive: true })
  for (const file of empty_files) {
    mkdirSync(dirname(join(root, file)), { recursive: true })
    writeFileSync(join(root, file), '', { flag: 'a' })
  }
  return root
}

export function importMapOf(sample, baseTypes: 'built-in' | 'corpus'): Record<string, string> {
  const { urls, catalogs } = readJson('imports/index.json')
  const imports = Object.entries<string>({ ...urls, ...catalogs[sample.catalog] })
  const mapped = imports.filter(([, file]) => baseTypes === 'corpus' || !file.startsWith('cloudify/'))
  return Object.fromEntries(mapped.map(([name, file]) => [name, join(corpus, 'imports', file)]))
}

export type Outcome = { result?: object; stage?: string; message?: string }

export async function outcomeOf(sample, root: string, importMap: Record<string, string>): Promise<Outcome> {
  let stage = 'parse'
  try {
    const { blueprint } = await readPackage(root, sample.main, {
      importMap,
      allow: [],
      blueprint: async (id) => ({ rootDir: root, mainFile: sample.blueprints[id] }),
    })
    stage = 'deploy'
    const stored = JSON.parse(JSON.stringify(blueprint))
    const plan = planDeployment(stored, await readInputs([JSON.stringify(sample.inputs)]), Math.random)
    return { result: JSON.parse(JSON.stringify(inspect(stored, plan))) }
  } catch (error) {
    if (!(error instanceof BlueprintError)) throw error
    return { stage, message: error.message }
  }
}

function remove(document, pointer) {
  const path = pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
  const last = path.pop()
  delete path.reduce((value, step) => value?.[step], document)?.[last]
}

export function agrees(t, sample, { result, stage, message }: Outcome) {
  const expected = expectedOf(sample)
  if (expected.verdict === 'invalid') {
    const inTime = stage === 'parse' || stage === expected.stage
    const named = inTime && expected.must_name.every((name) => message.includes(name))
    return t.ok(named, sample.id, { stage, reported: message })
  }
  if (!result) return t.fail(sample.id, { reported: message })
  for (const pointer of expected.injected_type_keys) for (const side of [result, expected]) remove(side, pointer)
  const { blueprint, expansion, evaluated } = expected
  // tap's own comparison is slow, and is wanted only for its diff.
  if (isDeepStrictEqual(result, { blueprint, expansion, evaluated })) return t.pass(sample.id)
  return t.strictSame(result, { blueprint, expansion, evaluated }, sample.id)
}
