// The commands that need no manager.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { CATALOGUE } from '../../../services/cli/catalogue.ts'
import { folderOf } from '../../support/archives.ts'
import { HELLO, MAIN, openHome } from '../../support/cli.ts'

const { attempt, json, launch, home } = openHome(t)

t.test('validate and inspect', async (t) => {
  const folder = folderOf(t, {
    'app/blueprint.yaml':
      'tosca_definitions_version: cloudify_dsl_1_3\nimports: [plugin:box]\nnode_templates:\n  a: {type: Box}\n',
    'box.yaml': 'node_types: {Box: {}}',
    'map.json': '{"plugin:box": "box.yaml"}',
  })
  const main = join(folder, 'app/blueprint.yaml')
  t.match(await attempt(['blueprints', 'validate', main]), { code: 1, stderr: /^blueprint.yaml:2:\d+: error: / })
  t.same((await json('blueprints', 'inspect', main, '--import-map', join(folder, 'map.json'))).expansion.instances, {
    a: 1,
  })
  t.equal((await json('blueprints', 'inspect', HELLO, '-i', 'name=a=b')).evaluated.inputs.name, 'a=b')
  t.notOk(existsSync(home))
})

t.test('a manager will not listen beyond loopback in the clear', async (t) => {
  t.match(await attempt(['serve', '--host', '0.0.0.0']), { code: 1, stderr: /SLIPWAY_TLS_CERT/ })
  t.match(await attempt(['serve'], { env: { SLIPWAY_CONCURRENCY: 'many' } }), {
    code: 1,
    stderr: /SLIPWAY_CONCURRENCY must be/,
  })
})

t.test('under sudo, a printed command names the home and the program in full', async (t) => {
  const { stderr } = await attempt(['worker'], { env: { SUDO_USER: 'ann' } })
  const start = process.getuid() === 0 ? `sudo env SLIPWAY_HOME=${home} SLIPWAY_CACHE=` : `SLIPWAY_HOME=${home}`
  t.match(stderr, `\`${start}`)
  t.match(stderr, ` ${process.execPath} ${MAIN} serve\``)
})

t.test('bash completes commands and flags', async (t) => {
  const script = `eval "$(${MAIN} completion bash)"
    try() { COMP_WORDS=(slipway "$@"); COMP_CWORD=$#; _slipway ${MAIN} "\${!#}"; echo "\${COMPREPLY[*]}"; }
    try sec; try secrets ro; try install --upd`
  t.equal((await launch('bash', ['-c', script]).ended).stdout, 'secrets\nrotate-key\n--update\n')
})

t.test('every command has an example of itself', async (t) => {
  for (const { name, load } of Object.values(CATALOGUE).flat()) {
    const { command, commands } = await load()
    for (const { usage, examples } of commands ?? [command]) {
      const called = commands ? `${name} ${usage.split(' ')[0]}` : name
      t.ok(examples[0]?.startsWith(called), called)
    }
  }
})
