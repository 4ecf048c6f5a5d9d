import { readdirSync, readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import t from 'tap'
import { blueprintSchema, parseYaml, plain } from '../../../services/dsl/index.ts'

const blueprints = new URL('../../../../blueprints/', import.meta.url)
const read = (path) => readFileSync(new URL(path, blueprints), 'utf8')

const validate = new Ajv({ strictTypes: false }).compile(blueprintSchema())
const accepts = (text) => validate(plain(parseYaml({ name: 'blueprint', text })))

t.test('the published schema is that of the grammar', async (t) => {
  t.strictSame(JSON.parse(read('blueprint.schema.json')), blueprintSchema(), 'after a change, run `npm run generate`')
})

t.test('it accepts every blueprint that Slipway ships', async (t) => {
  const files = readdirSync(blueprints, { recursive: true }).filter(
    (path) => path.endsWith('.yaml') && read(path).includes('tosca_definitions_version'),
  )
  t.ok(files.length > 2)
  for (const path of files) t.ok(accepts(read(path)), path, { errors: validate.errors })
})

t.test('it refuses what the grammar refuses', async (t) => {
  const faults = [
    'node_template: {}',
    'tosca_definitions_version: cloudify_dsl_1_9',
    'node_templates: { n: { relationships: [{ type: t }] } }',
    'node_templates: { n: { instances: { deploy: -1 } } }',
    'deployment_settings: { default_schedules: { s: { workflow: install, since: soon } } }',
  ]
  for (const text of faults) t.notOk(accepts(text), text)
})
