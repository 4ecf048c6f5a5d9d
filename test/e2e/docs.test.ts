// Runs the commands that the manual shows, as they stand.
import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { inCheckout, openHome } from '../support/cli.ts'
import { blocksOf, blockWith, PAGES, shellIn } from '../support/docs.ts'
import { buildImage } from '../support/images.ts'
import { archiveOf, ONE_NODE, valueNode } from '../support/manager.ts'
import { clusterIn, eventually, openStory } from './clusters.ts'
import { claim, service, sized } from './provider/objects.ts'
import { idler } from './workloads.ts'

/** The lines that are not run here, by why. test/docs/manual.test.ts holds them to the command line's grammar. */
const NOT_RUN = {
  "a cloud's account, or hosts":
    /\b(az|gcloud)\b|^account=|gcp_credentials|\$EDITOR|~\/secrets|(aws|baremetal|attach|clouds)[._]yaml .*(kube|theirs|clouds)|baremetal_|get_secret: clouds|create kubeconfig|debian-13/,
  'a program that the tests lack': /^(docker|cfy|sudo) |^image=|>deploy\/\.env/,
  'the network, or the test suite itself':
    /\bnp[mx] |\.test\.js|test\/(run|offline)|deploy\/quickstart|simulation\/run|scripts\/build|slipway\.example\.com -u/,
  "a reader's own plugin": /plugins upload/,
  'test/e2e/scripts.test.ts': /^(port=\$\()?ctx /,
  'test/e2e/operations.test.ts': /^export SLIPWAY_|^slipway (serve|worker)\b/,
  'test/e2e/operator/examples.test.ts': /operator (un)?deploy/,
  'test/e2e/recovery.test.ts': /clusters restore/,
  'test/e2e/chart.test.ts': /slipway-system|>slipway\.env|^slipway provider/,
}
const isRun = (line: string) => !Object.values(NOT_RUN).some((pattern) => pattern.test(line))

const { home, step } = openStory(t, 'kube')
const kube = clusterIn(home, 'kube')
const put = (name: string, content: string | Buffer) => writeFileSync(join(home.folder, name), content)
for (const name of ['blueprints', 'kubernetes.tar.gz'])
  cpSync(inCheckout(name), join(home.folder, name), { recursive: true })
const shell = await shellIn(home, { KUBECONFIG: kube.kubeconfig })

const ran = new Set<string>()
/** Runs the block that has this text. `edit` types what a reader would be asked for. */
function run(page: string, text: string, edit = (line: string) => line, env = {}) {
  const lines = blockWith(page.endsWith('.md') ? page : `docs/${page}.md`, text).filter(isRun)
  for (const line of lines) ran.add(line)
  return shell(lines.map(edit), env)
}
const typing = (answer: string) => (line: string) => `echo ${answer} | ${line}`

await step('with no cluster', async (t) => {
  t.match(await run('README.md', 'slipway:hello'), 'Hello, you!')
  t.match(await run('console', 'slipway console'), 'http://127.0.0.1')
  t.match(await run('production', 'blueprints validate'), /valid/i)
  t.match(await run('concepts', 'blueprints upload'), 'Hello, you!')
  t.match(await run('cli', 'profiles use'), /local|this computer/)
  const token = /ctok-\S+/.exec(await run('security', 'tenants create', typing('her-password')))[0]

  put('secrets.txt', 'shop_password=one\n')
  await run('security', 'secrets export', typing('a-long-passphrase'))
  put('secrets.json', JSON.stringify([{ key: 'theirs', value: 'two' }]))
  put('app.zip', archiveOf(ONE_NODE))
  await run('from-cloudify', 'install app.zip')
  t.strictSame((await home.json('secrets', 'list')).map(({ key }) => key).sort(), [
    'db_password',
    'shop_password',
    'theirs',
  ])
  t.match(await run('api', 'curl', undefined, { SLIPWAY_TOKEN: token }), '"id":"app"')

  const site = { inputs: { size: { default: '10Gi' } }, node_templates: { web: valueNode({ get_input: 'size' }) } }
  put('site.tar.gz', archiveOf(site))
  await home.slipway('install', 'site.tar.gz')
  await run('workflows', 'start scale')
  await run('workflows', 'detailed-exitcode', (line) => (line.includes(' plan ') ? `${line} || [ $? = 2 ]` : line))
  t.equal((await home.json('node-instances', 'list', '-d', 'site')).length, 3)
})

await step('a backup goes to a new manager', async (t) => {
  const [old, next] = [openHome(t), openHome(t)]
  await old.slipway('secrets', 'create', 'word', '-s', 'kept')
  cpSync(join(old.home, 'secret.key'), join(home.folder, 'secret.key'))
  await run(
    'upgrades',
    'snapshots create',
    (line) => `SLIPWAY_HOME=${line.includes('create') ? old.home : next.home} ${line}`,
  )
  t.equal((await next.json('secrets', 'get', 'word')).value, 'kept')
})

await step('a cluster is installed, changed and removed', async (t) => {
  t.match(await run('cli', 'scale_down_after'), 'scale_down_after')
  t.match(await run('clusters', 'get nodes'), / Ready /)
  // The README's is the same command.
  const [readme] = blockWith('README.md', 'kubernetes.tar.gz')
  t.ok(ran.has(readme))
  await kube.logIn()
})

await step('with that cluster', async (t) => {
  mkdirSync(join(home.folder, 'images'))
  renameSync(buildImage(join(home.folder, 'images'), { tag: 'shop:1.4', copies: {} }), join(home.folder, 'shop.tar'))
  await run('clusters', 'load-image')

  await kube.apply('PersistentVolumeClaim', claim('data', sized('10Gi')))
  await kube.apply('Pod', idler('writer', 'data'))
  await kube.readyPod('writer')
  await run('volumes', 'patch pvc')
  await eventually(async () => (await kube.ledger('volume'))[0].state.sizeBytes === 20 * 2 ** 30)

  await kube.apply('Service', service('shop', {}, { 'slipway.io/lb-address': 'shop' }))
  await kube.addressOf('shop')
  await kube.kubectl('delete', 'service/shop')
  await run('load-balancers', 'release-address')

  t.match(await run('upgrades', 'deployments lock'), 'Nothing has moved')
  t.match(await run('upgrades', 'clusters upgrade'), 'up to date')
  await run('upgrades', 'clusters snapshot')
  // A reader is slower than a script, and ends the operator afterwards.
  const patient = (line: string) => (line.endsWith('&') ? `sleep 2; ${line} trap "kill $!" EXIT` : line)
  t.match(await run('operators', 'operator run', patient), /^NAME/m)
  await run('autoscaling', 'clusters scale')
  t.match(readFileSync(join(home.folder, 'kube.conf'), 'utf8'), 'server: https://')
})

await step('no command was left out without a reason', async (t) => {
  t.strictSame(
    PAGES.flatMap(blocksOf)
      .flat()
      .filter((line) => isRun(line) && !ran.has(line)),
    [],
  )
})
