// What deploy/ holds, judged by the tools that read it. test/e2e/chart.test.ts runs the chart.
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { load, loadAll } from 'js-yaml'
import t from 'tap'
import { VERSION } from '../../plugins/sdk/release.ts'
import { SETTINGS } from '../../services/cli/settings.ts'
import { inCheckout } from '../support/cli.ts'
import { HELM, textOf } from '../support/docs.ts'

const run = (program: string, ...args: string[]) => spawnSync(program, args, { cwd: inCheckout(''), encoding: 'utf8' })

const WORKING = ['image.repository=example.com/slipway', 'manager.behindProxy=true']
const PROVIDER = ['provider.enabled=true', 'provider.deploymentId=kube', 'provider.managerUrl=https://manager']
const template = (...values: string[]) =>
  run(HELM, 'template', 'one', 'deploy/helm/slipway', '-n', 'ours', ...values.flatMap((value) => ['--set', value]))

function render(...values: string[]) {
  const { stdout, stderr } = template(...WORKING, ...values)
  if (stderr) throw new Error(stderr)
  return loadAll(stdout).filter(Boolean)
}

const podsIn = (objects) => objects.flatMap(({ spec }) => spec?.template?.spec ?? [])
const containersIn = (objects) => podsIn(objects).flatMap((pod) => [...pod.containers, ...(pod.initContainers ?? [])])

t.test("Slipway's version stands once in each manifest, and no image floats", async (t) => {
  for (const file of ['deploy/helm/slipway/Chart.yaml', 'deploy/compose.yaml'])
    t.equal(textOf(file).split(VERSION).length, 2, file)
  const composed = Object.values(load(textOf('deploy/compose.yaml')).services).flatMap(({ image }) => image ?? [])
  const images = new Set([
    ...containersIn(render(...PROVIDER)).map(({ image }) => image),
    ...composed,
    /NODE_IMAGE=(.*)/.exec(textOf('deploy/Dockerfile'))[1],
  ])
  t.strictSame(
    [...images].filter((image) => /slipway/.test(image) && image !== `slipway:${VERSION}`),
    [`example.com/slipway:${VERSION}`],
  )
  for (const image of images) t.match(image, /:\d+\.\d+/)
  t.match(template(...WORKING, 'image.digest=sha256:ab').stdout, `example.com/slipway:${VERSION}@sha256:ab`)
})

t.test('the provider has the rights that its tests run under, and nothing else has any', async (t) => {
  const rulesIn = (objects) =>
    objects.filter(({ rules }) => rules).map(({ kind, metadata, rules }) => [kind, metadata.namespace, rules])
  t.strictSame(rulesIn(render(...PROVIDER)), rulesIn(loadAll(textOf('plugins/core/manifests/provider.yaml'))))
  t.strictSame(
    render(...PROVIDER).flatMap(({ subjects = [] }) => subjects.map(({ name }) => name)),
    ['one-provider', 'one-provider'],
  )
  t.strictSame(rulesIn(render()), [])
})

t.test('values that cannot work are refused, by name', async (t) => {
  const refusals = [
    [['manager.behindProxy=true'], /Set image\.repository/],
    [['image.repository=example.com/slipway'], /manager\.tlsSecretName/],
    [[...WORKING, 'image.repository=example.com/slipway:latest'], /takes no tag/],
    [[...WORKING, 'manager.settings.SLIPWAY_PORT=80'], /SLIPWAY_PORT/],
    [[...WORKING, 'manager.replica=2'], /replica/],
    [[...WORKING, 'provider.enabled=true'], /Set provider\./],
  ]
  for (const [values, stderr] of refusals) t.match(template(...values), { status: 1, stderr })
})

t.test('stores of your own come from the Secret, and a setting stays text', async (t) => {
  const objects = render('postgresql.enabled=false', 'redis.enabled=false', 'manager.settings.NOTE=$(HOME): "x"')
  t.equal(podsIn(objects).length, 2)
  const env = Object.fromEntries(containersIn(objects)[0].env.map(({ name, ...source }) => [name, source]))
  t.match(env, {
    SLIPWAY_DATABASE_URL: { valueFrom: { secretKeyRef: { name: 'slipway' } } },
    SLIPWAY_REDIS_URL: { valueFrom: { secretKeyRef: { name: 'slipway' } } },
    STORE_PASSWORD: undefined,
  })
  t.notMatch(template(...WORKING, 'manager.settings.EMPTY=null').stdout, '<nil>')
  t.equal(env.NOTE.value, '$$(HOME): "x"')
})

t.test('every setting in them exists', async (t) => {
  const files = ['Dockerfile', 'compose.yaml', 'systemd/slipway.service'].map((name) => textOf(`deploy/${name}`))
  const named = JSON.stringify([files, render(...PROVIDER, 'manager.tlsSecretName=tls')]).match(/SLIPWAY_[A-Z_]+/g)
  t.strictSame(
    named.filter((name) => !(name in SETTINGS)),
    [],
  )
})

t.test('systemd takes the unit, with and without its drop-in', async (t) => {
  const unit = textOf('deploy/systemd/slipway.service').replace('=slipway serve', `=${process.execPath} serve`)
  const folder = t.testdir({
    'plain.service': unit,
    'root.service': unit,
    'root.service.d': { 'as-root.conf': textOf('deploy/systemd/as-root.conf') },
  })
  for (const name of ['plain', 'root']) {
    const { status, stderr } = run('systemd-analyze', 'verify', join(folder, `${name}.service`))
    t.strictSame([status, stderr.split('\n').filter((line) => line.includes(name))], [0, []])
  }
})

t.test('the alerts are sound, and are about metrics that exist', async (t) => {
  const alerts = inCheckout('deploy/prometheus/alerts.yaml')
  const reference = textOf('docs/reference/metrics.md')
  t.strictSame(
    textOf('deploy/prometheus/alerts.yaml')
      .match(/slipway_\w+/g)
      .filter((name) => !reference.includes(`\`${name}\``)),
    [],
  )

  const firing = (series: Record<string, string>, names: string[]) => ({
    interval: '1m',
    input_series: Object.entries({ slipway_store_up: '1x60', ...series }).map(([series, values]) => ({
      series,
      values,
    })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '45m',
        exp_samples: names.map((name) => ({ labels: `{alertname="Slipway${name}"}`, value: 1 })),
      },
    ],
  })
  const calls = (outcome: string) => `slipway_cloud_calls_total{iaas="aws",outcome="${outcome}"}`
  const current = (instance: string) => `slipway_provider_ledger_current{cluster="a",instance="${instance}"}`
  const tests = [
    firing(
      {
        [calls('ok')]: '0+9x60',
        [calls('transient')]: '0+1x60',
        'slipway_cluster{cluster="a"}': '1x60',
        [current('a')]: '1x60',
        [current('b')]: '0x60',
      },
      [],
    ),
    firing({ slipway_store_up: '0x60' }, ['NoManager']),
    firing({ [calls('ok')]: '0+1x60', [calls('denied')]: '0+1x60' }, ['CloudFailing']),
    firing({ 'slipway_cluster{cluster="a"}': '1x60', 'slipway_executions_ended_total{status="failed"}': '0x40 1x20' }, [
      'ClusterUnserved',
      'ExecutionFailed',
    ]),
  ]
  const file = join(t.testdir(), 'tests.json')
  writeFileSync(file, JSON.stringify({ rule_files: [alerts], tests }))
  t.match(run('promtool', 'test', 'rules', file), { status: 0, stderr: /^$/ })
})
