import t from 'tap'
import { signal } from '../../../plugins/conformance/keys.ts'
import { selfSigned } from '../../support/certificate.ts'
import { on } from '../../support/vsphere/proxy.ts'
import { openVcenter } from './lab.ts'

const { emulator, open, changes } = await openVcenter(t)
t.beforeEach(() => void (emulator.shims.length = 0))

function check(settings = {}, demand = {}) {
  const machines = [
    { types: ['small'], image: 'debian-12', capacityTypes: ['on-demand'], least: 1, most: 1, ...demand },
  ]
  return open(settings).check(signal, { networks: [{}], machines, isUnderWay: false })
}

const rewriting = (method: RegExp, from: RegExp, to: string) =>
  on(method, async (request, next) => {
    const reply = await next(request)
    return { ...reply, body: reply.body.replace(from, to) }
  })

await t.test('each wrong setting is named', async (t) => {
  await t.resolves(check())
  const wrongs = [
    [{ url: '127.0.0.1:1' }, /127\.0\.0\.1:1\b.*(refused|ECONNREFUSED)/i],
    [{ ca_certificate: selfSigned('IP:127.0.0.1').cert }, /certificate/],
    [{ password: 'mistyped' }, /^(?!.*mistyped).*username or password is wrong/],
    [{ datacenter: 'Nonesuch' }, /no datacenter "Nonesuch"/],
    [{ cluster: 'Nonesuch' }, /no cluster "Nonesuch"/],
    [{ folder: 'Nonesuch', resource_pool: 'Nonesuch' }, /(?=.*no folder "Nonesuch")(?=.*no resource pool)/s],
    [{ datastore: 'Nonesuch' }, /no datastore "Nonesuch".*LocalDS_0/],
    [{ port_group: 'Nonesuch' }, /no port group "Nonesuch".*DC0_DVPG0/],
  ] as const
  for (const [settings, message] of wrongs) await t.rejects(check(settings), { message })
  await t.rejects(check({}, { image: 'debain-12' }), { kind: 'invalid', message: /no template "debain-12"/ })
  await t.rejects(check({}, { capacityTypes: ['spot'] }), { kind: 'invalid', message: /no spot/ })
})

await t.test('a load balancer needs a host', async (t) => {
  const needs = { networks: [{}], machines: [], balancers: [{ internal: false }], isUnderWay: false }
  await t.rejects(open({ load_balancers: null }).check(signal, needs), { kind: 'invalid', message: /`load_balancers`/ })
})

await t.test('what is not a vCenter is never sent the password', async (t) => {
  emulator.calls.length = 0
  emulator.shims.push(rewriting(/^RetrieveServiceContent$/, /<apiType>\w+/, '<apiType>HostAgent'))
  await t.rejects(check(), { kind: 'invalid', message: /is an ESXi host/ })
  emulator.shims.unshift(async () => ({ status: 200, body: '<html>Welcome</html>' }))
  await t.rejects(check(), { kind: 'invalid', message: /is not a vCenter's/ })
  t.notOk(emulator.calls.some(({ name }) => name === 'Login'))
})

await t.test('a missing privilege is named', async (t) => {
  emulator.shims.push(rewriting(/^HasPrivilegeOnEntity$/, />true</, '>false<'))
  await t.rejects(check(), { kind: 'denied', message: /lacks Folder\.Create.*lacks Network\.Assign/s })
  t.strictSame(changes(), [])
})
