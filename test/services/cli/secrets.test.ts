import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { folderOf } from '../../support/archives.ts'
import { filesUnder, openHome } from '../../support/cli.ts'
import { processes } from '../../support/processes.ts'
import { scriptNode, valueNode } from '../../support/manager.ts'
import { blueprintText } from '../../support/rig.ts'
import { until } from '../../support/until.ts'

const { attempt, slipway, json, start, folder, home, manager } = openHome(t, { SLIPWAY_LOG_LEVEL: 'debug' })
const MARK = `marked-${randomBytes(10).toString('hex')}`
const isIn = (text: string) => text.includes(MARK) || text.includes(btoa(MARK).slice(0, -4))

t.test('a secret that a failed install used is nowhere but in its own get', async (t) => {
  const gate = join(folder, 'gate')
  const secret = { get_secret: 'marked' }
  const leaky = folderOf(t, {
    'blueprint.yaml': blueprintText({
      node_templates: {
        url: valueNode({ nested: [{ concat: ['https://me:', secret, '@example.com'] }] }),
        script: {
          ...scriptNode({ password: secret, url: { get_attribute: ['url', 'value'] } }),
          relationships: [{ type: 'cloudify.relationships.depends_on', target: 'url' }],
        },
      },
      outputs: { url: { value: { get_attribute: ['url', 'value'] } }, plain: { value: secret } },
      capabilities: { plain: { value: secret } },
    }),
    'create.sh': `echo "$password $url"; echo "$password" | base64; echo running
      until [ -e ${gate} ]; do sleep 0.05; done; echo "cannot log in with $password" >&2; exit 1`,
  })
  const printed = [
    await attempt(['secrets', 'create', 'marked'], { input: `${MARK}\n` }),
    await attempt(['plan', leaky]),
  ]
  const installing = start(['install', leaky, '-b', 'leaky', '-v'])
  await until(() => installing.printed.stdout.includes('<out> running'))
  t.same(
    processes().filter(({ args }) => isIn(args)),
    [],
    'no process has it as an argument',
  )
  writeFileSync(gate, '')
  printed.push(await installing.ended)
  t.match(printed.at(-1), { code: 1, stdout: /cannot log in with \[hidden\]/ })
  t.notOk(isIn(JSON.stringify(printed)), 'no command prints it')

  const { url, token } = manager()
  const get = async (path: string) => (await fetch(url + path, { headers: { 'authentication-token': token } })).text()
  const firstOf = async (kind: string) =>
    JSON.parse(await get(`/api/v3.1/${kind}?_sort=-${kind === 'executions' ? 'created_at' : 'node_id'}`)).items[0].id
  const ids = {
    executions: await firstOf('executions'),
    'node-instances': await firstOf('node-instances'),
    secrets: 'marked',
  }
  const telling = []
  for (const [template, methods] of Object.entries(JSON.parse(await get('/openapi.json')).paths)) {
    if (!methods.get || template.endsWith('/ledger')) continue
    if (isIn(await get(template.replaceAll(/([\w-]+)\/\{\w+\}/g, (_, kind) => `${kind}/${ids[kind] ?? 'leaky'}`))))
      telling.push(template)
  }
  t.same(telling, ['/api/v3.1/secrets/{key}'])
  t.same(
    filesUnder(home).filter((file) => isIn(readFileSync(file, 'latin1'))),
    [],
    'no file in the home has it',
  )
})

t.test('after a rotation the new key opens everything, and the old one nothing', async (t) => {
  const keyFile = join(home, 'secret.key')
  const old = readFileSync(keyFile, 'utf8')
  t.equal((await json('secrets', 'rotate-key')).resealed, 1)
  t.notMatch(readFileSync(keyFile, 'utf8'), old.trim())
  await slipway('stop')
  t.match(await attempt(['secrets', 'get', 'marked'], { env: { SLIPWAY_SECRET_KEY: old } }), {
    code: 1,
    stderr: /lacks the key/,
  })
  await slipway('stop')
  t.equal((await json('secrets', 'get', 'marked')).value, MARK)
  t.equal((await json('deployments', 'outputs', 'leaky')).url.value, '[hidden]', 'a runtime property still opens')
})

t.test('an export is encrypted, and an import replaces nothing unasked', async (t) => {
  await slipway('secrets', 'export', '-p', 'a passphrase')
  t.notOk(isIn(readFileSync(join(folder, 'secrets.json'), 'utf8')))
  await slipway('secrets', 'update', 'marked', '-s', '-quite new')
  t.match(await attempt(['secrets', 'import', 'secrets.json', '-p', 'a passphrase']), {
    code: 1,
    stderr: /keep their values: marked/,
  })
  await slipway('secrets', 'import', 'secrets.json', '-p', 'a passphrase', '--override-collisions')
  t.equal((await json('secrets', 'get', 'marked')).value, MARK)
})
