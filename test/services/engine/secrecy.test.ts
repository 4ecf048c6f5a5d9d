import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { evaluateOutputs } from '../../../services/engine/deployments.ts'
import { Secrecy } from '../../../services/engine/secrecy.ts'
import { accounts, DEFAULT_TENANT, secrets } from '../../../services/store/index.ts'
import { link } from '../../simulation/blueprint.ts'
import { openRig } from '../../support/rig.ts'
import { probeNode, probeRig } from './probe.ts'

const SECRET = 'correct-horse-battery'
const base64 = (text: string) => Buffer.from(text).toString('base64')

t.test('a secret is hidden plain, in base64, in JSON and line by line', async (t) => {
  const secrecy = new Secrecy()
  secrecy.learn({ nested: [SECRET, 'first line\nsecond "line"'] })
  t.equal(secrecy.redact(`a ${SECRET} b`), 'a [hidden] b')
  t.match(secrecy.redact(base64(`${SECRET}\n`)), /^\[hidden]=*$/)
  t.equal(secrecy.redact('second "line"'), '[hidden]')
  t.equal(secrecy.redact(JSON.stringify('first line\nsecond "line"')), '"[hidden]"')
})

t.test('a very short secret is hidden only as a whole value', async (t) => {
  const secrecy = new Secrecy()
  secrecy.learn('a')
  t.strictSame([secrecy.redact('a machine'), secrecy.hide(['a']), secrecy.hide('ab')], ['a machine', '[hidden]', 'ab'])
})

t.test('secrecy follows a value through functions and instances, and none of it reaches the disk', async (t) => {
  const rig = await openRig({})
  t.teardown(() => rig.close())
  const { store } = rig.engine
  const value = (value: unknown, relationships = []) => ({
    type: 'slipway.nodes.Value',
    properties: { value },
    relationships,
  })
  const script = { implementation: 'echo "$word"\necho "$word" | base64\nexit 1', max_retries: 0 }
  const d = await rig.deploy({
    node_templates: {
      shouted: value({ string_upper: { get_secret: 'password' } }),
      copied: value({ url: { concat: ['db://', { get_attribute: ['shouted', 'value'] }] } }, [
        link('depends_on', 'shouted'),
      ]),
      plain: value('open'),
      talker: {
        type: 'cloudify.nodes.Root',
        interfaces: {
          'cloudify.interfaces.lifecycle': {
            create: { ...script, inputs: { word: { get_attribute: ['copied', 'value', 'url'] } } },
          },
        },
        relationships: [link('depends_on', 'copied')],
      },
    },
    outputs: {
      url: { value: { get_attribute: ['copied', 'value', 'url'] } },
      plain: { value: { get_attribute: ['plain', 'value'] } },
    },
  })
  await t.rejects(d.start('install'), { details: { secrets: ['password'] } })

  const owned = {
    tenant: DEFAULT_TENANT,
    visibility: 'tenant',
    createdBy: 'admin',
    createdAt: 0,
    updatedAt: 0,
  } as const
  await store.transaction((tx) =>
    secrets.put(tx, { ...owned, key: 'password', hidden: 0, sealed: store.vault.seal(SECRET) }, false),
  )
  const { events } = await d.attempt('install')
  t.match(
    events.filter(({ type }) => type === 'log').map(({ message }) => message),
    [/^<out> \[hidden]$/, /^<out> \[hidden]=*$/],
  )
  t.strictSame(await evaluateOutputs(rig.engine, await d.record(), 'outputs'), { url: '[hidden]', plain: 'open' })

  const files = readdirSync(rig.folder, { recursive: true, encoding: 'utf8' }).map((name) => join(rig.folder, name))
  const leaks = files.filter(
    (file) => statSync(file).isFile() && readFileSync(file, 'latin1').toLowerCase().includes(SECRET),
  )
  t.strictSame(leaks, [])
})

t.test("an operation makes no secret that would hide another tenant's global one", async (t) => {
  const rig = await probeRig(t, {})
  const { store } = rig.engine
  const stamp = { createdBy: 'admin', createdAt: 0, updatedAt: 0 }
  await store.transaction(async (tx) => {
    await accounts.insertTenant(tx, { name: 'other', createdAt: 0 })
    const secret = { tenant: 'other', key: 'shared', sealed: store.vault.seal(SECRET), hidden: 0, visibility: 'global' }
    await secrets.put(tx, { ...secret, ...stamp }, false)
  })
  const d = await rig.deploy({ db: probeNode() })
  const made = []
  d.when('create db', async (_inputs, { tenancy }) => {
    for (const name of ['shared', 'own'])
      made.push(await tenancy.secrets.put({ name, value: 'mine', hidden: false, replace: false }))
  })
  await d.run('install')
  t.strictSame(made, [false, true])
  t.equal((await secrets.find(store.sql, DEFAULT_TENANT, 'shared')).tenant, 'other')
})
