// An operator locks its tags, leaves alone what a later release wrote, and never costs a kind its objects.
import { join } from 'node:path'
import t, { type Test } from 'tap'
import { FORMAT_MARKS } from '../../../plugins/sdk/release.ts'
import {
  blueprintOf,
  GROUP,
  objectNode,
  openCrd,
  openOperatorLab,
  VERSION,
  writeFiles,
} from '../../support/operators.ts'
import { openRegistry } from '../../support/registry.ts'
import { until } from '../../support/until.ts'

const LATER = { 'slipway.io/format': '2', 'slipway.io/written-by': '7.1.0' }

await t.test('upgrades', { timeout: 300_000 }, async (t) => {
  const lab = await openOperatorLab(t)
  const { call, find, when } = lab
  const step = (name: string, work: (t: Test) => Promise<void>) => t.test(name, { timeout: 120_000 }, work)
  const registry = await openRegistry(t, '127.0.0.1')
  const image = `${new URL(registry.url).host}/busybox:latest`
  const [HERDS, DEPLOYMENT] = [
    `/apis/${VERSION}/namespaces/default/herds`,
    '/apis/apps/v1/namespaces/default/deployments/herd',
  ]
  const labels = { app: 'herd' }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image }] } }
  const spec = { replicas: { get_input: 'size' }, selector: { matchLabels: labels }, template }
  const herd = objectNode(
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'herd' }, spec },
    { wait: false },
  )
  const folder = writeFiles(join(lab.folder, 'herd'), {
    'blueprint.yaml': blueprintOf('Herd', { inputs: { size: { type: 'integer' } }, node_templates: { herd } }),
    'watches.yaml': [{ group: GROUP, version: 'v1', kind: 'Herd', blueprint: 'blueprint.yaml' }],
  })
  const watches = join(folder, 'watches.yaml')
  const env = await lab.leastRights(watches)
  let operator = await lab.operate(watches, env)
  const imageIn = ({ spec }) => spec.template.spec.containers[0].image

  await step('a tag that moves changes neither a repair nor a new member, until a refresh', async (t) => {
    const first = `${image}@${registry.digestOf('busybox')}`
    await call('POST', HERDS, { apiVersion: VERSION, kind: 'Herd', metadata: { name: 'one' }, spec: { size: 3 } })
    t.equal(imageIn(await when(DEPLOYMENT, Boolean)), first)
    registry.publish('busybox', 2)
    await operator.stop()
    await call('DELETE', DEPLOYMENT)
    await call('PATCH', `${HERDS}/one`, { spec: { size: 4 } })
    operator = await lab.operate(watches, env)
    t.equal(imageIn(await when(DEPLOYMENT, ({ spec }) => spec.replicas === 4)), first)
    await lab.kubectl('annotate', '--overwrite', 'herd/one', 'slipway.io/lock=refresh')
    t.ok(await when(DEPLOYMENT, (deployment) => imageIn(deployment) === `${image}@${registry.digestOf('busybox')}`))
  })

  await step('an older operator says which release to run, and changes no object', async (t) => {
    for (const path of [`${HERDS}/one`, DEPLOYMENT]) t.has((await find(path)).metadata.annotations, FORMAT_MARKS)
    await operator.stop()
    await call('PATCH', `${HERDS}/one`, { metadata: { annotations: LATER }, spec: { size: 5 } })
    const before = await lab.writesTo('herds')
    operator = await lab.operate(watches, env)
    await until(() => /written by Slipway 7.1.0, in format 2.*Run Slipway 7.1.0 or later/.test(operator.printed.stderr))
    t.same([await lab.writesTo('herds'), (await find(DEPLOYMENT)).spec.replicas], [before, 4])

    await call('PATCH', DEPLOYMENT, { metadata: { annotations: LATER } })
    await call('PATCH', `${HERDS}/one`, { metadata: { annotations: FORMAT_MARKS } })
    const { status } = await when(`${HERDS}/one`, ({ status }) => status.phase === 'Failed')
    t.match(status.conditions[0].message, /Deployment.apps default\/herd was written by Slipway 7.1.0/)
    t.equal((await find(DEPLOYMENT)).spec.replicas, 4)
  })

  await step('a deploy that would drop a stored version is refused before it changes anything', async (t) => {
    const crd = openCrd('Flock')
    await call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd)
    const FLOCKS = `/apis/${VERSION}/namespaces/default/flocks`
    await until(() => call('POST', FLOCKS, { apiVersion: VERSION, kind: 'Flock', metadata: { name: 'kept' } }))
    crd.spec.versions[0].name = 'v2'
    const project = writeFiles(join(lab.folder, 'flock'), {
      'config/crd/bases/flock.yaml': crd,
      'config/rbac/role.yaml': {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: 'flock' },
        rules: [],
      },
      'playbook.yml': [{ hosts: 'localhost', tasks: [] }],
      'watches.yaml': [{ group: GROUP, version: 'v2', kind: 'Flock', playbook: 'playbook.yml' }],
    })
    const deploy = await lab.attempt([
      'operator',
      'deploy',
      '--watches',
      join(project, 'watches.yaml'),
      '--name',
      'flock',
      '--image',
      'slipway:1',
    ])
    t.match(deploy, {
      code: 1,
      stdout: /^$/,
      stderr: /may have objects stored as v1, which its new definition drops. Nothing was changed.*kubectl replace/,
    })
    t.notOk(await find('/api/v1/namespaces/flock-system'))
    t.ok(await find(`${FLOCKS}/kept`))
  })
})
