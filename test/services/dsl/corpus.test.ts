// Holds the parser to what Cloudify's own made of a corpus of blueprints. The corpus is not part of the repository.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import t from 'tap'
import { BlueprintError, inspect, planDeployment } from '../../../services/dsl/index.ts'
import { readInputs, readPackage } from '../../../services/packages/index.ts'

const corpus = process.env.DSL_CORPUS ?? fileURLToPath(new URL('../../../../../shared/dsl-corpus', import.meta.url))
const readJson = (path) => JSON.parse(readFileSync(join(corpus, path), 'utf8'))

function unpacked(scratch, { package: source, empty_files }) {
  const root = join(scratch, source)
  if (!existsSync(root)) cpSync(join(corpus, source), root, { recursive: true })
  for (const file of empty_files) {
    mkdirSync(dirname(join(root, file)), { recursive: true })
    writeFileSync(join(root, file), '', { flag: 'a' })
  }
  return root
}

async function run(root, sample, imports) {
  const importMap = Object.fromEntries(imports.map(([name, file]) => [name, join(corpus, 'imports', file)]))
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

function agrees(t, id, { result, stage, message }, expected) {
  if (expected.verdict === 'invalid') {
    const inTime = stage === 'parse' || stage === expected.stage
    return t.ok(inTime && expected.must_name.every((name) => message.includes(name)), id, { stage, reported: message })
  }
  if (!result) return t.fail(id, { reported: message })
  for (const pointer of expected.injected_type_keys) for (const side of [result, expected]) remove(side, pointer)
  const { blueprint, expansion, evaluated } = expected
  // tap's own comparison is slow, and is wanted only for its diff.
  if (isDeepStrictEqual(result, { blueprint, expansion, evaluated })) return t.pass(id)
  return t.strictSame(result, { blueprint, expansion, evaluated }, id)
}

const skip = !existsSync(corpus) && `there is no corpus at ${corpus}; set DSL_CORPUS to its folder`

t.test('the conformance corpus', { skip }, async (t) => {
  const scratch = mkdtempSync(join(tmpdir(), 'slipway-corpus-'))
  t.teardown(() => rmSync(scratch, { recursive: true }))
  const { urls, catalogs } = readJson('imports/index.json')
  const importsOf = (sample) => Object.entries<string>({ ...urls, ...catalogs[sample.catalog] })
  const samples = readJson('cases.json')

  await t.test("agrees with Cloudify's parser", async (t) => {
    for (const sample of samples) {
      agrees(t, sample.id, await run(unpacked(scratch, sample), sample, importsOf(sample)), readJson(sample.expected))
    }
  })

  await t.test("lays out the same instances with the built-in base types in place of Cloudify's", async (t) => {
    for (const sample of samples.filter(({ kind }) => kind === 'real')) {
      const plugins = importsOf(sample).filter(([, file]) => !file.startsWith('cloudify/'))
      const { result, message } = await run(unpacked(scratch, sample), sample, plugins)
      t.ok(isDeepStrictEqual(result?.expansion, readJson(sample.expected).expansion), sample.id, { reported: message })
    }
  })
})
