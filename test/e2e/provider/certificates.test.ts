import { execFileSync } from 'node:child_process'
import t from 'tap'
import { pathOf } from './objects.ts'
import { stories, type World } from './world.ts'

const story = await stories(t)
const PLURAL = 'certificatesigningrequests'

/** Asks as that node's kubelet would. */
function ask(
  world: World,
  name: string,
  node: string,
  { subject = `/O=system:nodes/CN=system:node:${node}`, names, usages = [] },
) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', '/dev/null']
  const pem = execFileSync('openssl', ['req', ...key, '-subj', subject, '-addext', `subjectAltName=${names}`], {
    stdio: 'pipe',
  })
  const spec = {
    signerName: 'kubernetes.io/kubelet-serving',
    usages: ['digital signature', 'server auth', ...usages],
    request: pem.toString('base64'),
  }
  const sender = { 'impersonate-user': `system:node:${node}`, 'impersonate-group': 'system:nodes' }
  return world.plane.call('POST', pathOf(PLURAL, ''), { metadata: { name }, spec }, sender)
}

await story("a kubelet's serving certificate is approved only for its own machine", async (t, world) => {
  const rbac = 'rbac.authorization.k8s.io'
  await world.plane.call('POST', `/apis/${rbac}/v1/clusterrolebindings`, {
    metadata: { name: 'kubelets' },
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'system:node' },
    subjects: [{ apiGroup: rbac, kind: 'Group', name: 'system:nodes' }],
  })
  world.ledger.setPool('workers', { min: 2 })
  world.startProvider()
  await world.readyNodes(2)
  const [{ name, state }, other] = world.ledger.live('machine')
  const own = `DNS:${name},IP:${state.privateAddress}`
  await ask(world, 'stranger', 'not-ours', { names: own })

  const cases = {
    own: [{ names: own }, `Approved: It names only machine ${name}`],
    address: [
      { names: `${own},IP:${other.state.privateAddress}` },
      `Denied: It asks for iPAddress=${other.state.privateAddress},`,
    ],
    name: [{ names: `${own},DNS:kubernetes.default` }, 'Denied: It asks for dNSName=kubernetes.default,'],
    uri: [{ names: `${own},URI:spiffe://cluster/admin` }, 'Denied: It asks for uniformResourceIdentifier='],
    subject: [
      { names: own, subject: `/O=system:nodes/CN=system:node:${other.name}` },
      `Denied: It asks for CN=system:node:${other.name},`,
    ],
    group: [
      { names: own, subject: `/O=system:nodes/O=system:masters/CN=system:node:${name}` },
      'Denied: It asks for O=system:masters,',
    ],
    nameless: [{ names: own, subject: '/O=system:nodes' }, 'Denied: Its subject is not'],
    usage: [{ names: own, usages: ['client auth'] }, 'Denied: It asks for the usage client auth'],
  }
  for (const [title, [asked, verdict]] of Object.entries(cases)) {
    await ask(world, title, name, asked)
    const [{ type, message }] = (await world.when(PLURAL, title, ({ status }) => status.conditions)).status.conditions
    t.match(`${type}: ${message}`, verdict, title)
  }
  t.strictSame((await world.get(PLURAL, 'stranger')).status, {}, "another's node is left alone")
})
