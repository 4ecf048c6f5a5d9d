// The path that Cloudify's users know, in a real browser, from an empty manager to a running cluster and back.
import { readFileSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import t from 'tap'
import { packFolder } from '../../../services/packages/index.ts'
import { logInTo, openBrowser } from '../../support/browser.ts'
import { inCheckout } from '../../support/cli.ts'
import { cloudOf, clusterIn, eventually, isReady, openStory } from '../clusters.ts'
import { wagonOf, wheelOf } from '../../support/wagons.ts'
import { fileOf, PLUGIN_YAML } from './files.ts'

const { home, step } = openStory(t, 'kube')
const { kubeconfig, kubectl, read, readyPod, addressOf, apply } = clusterIn(home, 'kube')
const visitor = await (await openBrowser(t))()
const { page, dialog, button, link, panel, field, row, go, confirm, status, inspect } = visitor

await step('`slipway console` starts a manager, and its link logs in', async (t) => {
  await logInTo(home, visitor)
  t.equal(page.url(), `${home.manager().url}/deployments`, 'the code is gone from the address')
  await page.getByText('Nothing is deployed yet').waitFor()
  await inspect(t, 'deployments-empty')
})

await step('1. System Resources, Plugins, Upload', async (t) => {
  await go('System Resources')
  await panel('Plugins').getByText('Microsoft Azure').waitFor()
  await button('Upload', panel('Plugins')).click()
  const wheel = wheelOf('cloudify_azure_plugin', '1.4.3', {}, 'py2-none-any')
  await field('Wagon file').setInputFiles(fileOf('azure.wgn', wagonOf('cloudify-azure-plugin', '1.4.3', [wheel])))
  await page.getByLabel('Only its types').check()
  await field('YAML file').setInputFiles(fileOf('plugin.yaml', PLUGIN_YAML))
  await inspect(t, 'plugin-upload')
  await button('Upload', dialog).click()
  t.match(await dialog.getByRole('status').textContent(), 'The built-in plugin azure replaces it')
  await inspect(t, 'plugin-replaced')
  await confirm('Close')
  t.match(await row('cloudify-azure-plugin').textContent(), 'replaced by the built-in azure')
})

await step('2. System Resources, Secrets, Create', async (t) => {
  const secrets = { cfy_user: 'admin', cfy_password: 'correct horse', cfy_tenant: 'default_tenant' }
  for (const [key, value] of Object.entries(secrets)) {
    await button('Create', panel('Secrets')).click()
    await field('Key').fill(key)
    await field('Value').fill(value)
    if (key === 'cfy_password') await inspect(t, 'secret-create')
    await confirm('Create')
    await row(key).waitFor()
  }
  t.notMatch(await page.content(), secrets.cfy_password)
  await button('Show cfy_password').click()
  await row('cfy_password').getByText(secrets.cfy_password).waitFor()
  await inspect(t, 'system-resources')
  await button('Hide cfy_password').click()
  await button('Show cfy_password').waitFor()
  t.notMatch(await page.content(), secrets.cfy_password)
})

await step('3. Local Blueprints, Upload', async (t) => {
  await go('Local Blueprints')
  await button('Upload').click()
  const bytes = [...(await buffer(packFolder(inCheckout('blueprints/kubernetes'))))]
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const dragged = new DataTransfer()
    dragged.items.add(new File([new Uint8Array(bytes)], 'kubernetes.tar.gz'))
    return dragged
  }, bytes)
  await field('Blueprint file').dispatchEvent('drop', { dataTransfer })
  await field('Blueprint YAML file').selectOption('local.yaml')
  const offered = await dialog.locator('optgroup[label=Blueprints] option').allTextContents()
  t.ok(offered.includes('azure.yaml') && !offered.includes('pool.yaml'), offered.join(' '))
  t.equal(await field('Blueprint name').inputValue(), 'kubernetes')
  await inspect(t, 'blueprint-upload')
  await confirm('Upload')
  await panel('Inputs').getByText('min_workers').waitFor()
  await inspect(t, 'blueprint')
  await go('Local Blueprints')
  await row('local.yaml').waitFor()
  await inspect(t, 'blueprints')
})

await step('4. Deployments, Install', async (t) => {
  await go('Deployments')
  await link('Install').click()
  await field('Deployment name').fill('kube')
  await field('max_workers').fill('3')
  await button('Install').and(page.locator(':enabled')).waitFor()
  t.match(await panel('Plan').textContent(), /4 to create.*network.*control_plane.*cluster.*workers/)
  await inspect(t, 'install')
  await button('Install').click()

  await panel('Topology').locator('[data-tone=busy]').first().waitFor()
  await status('Installed')
  await panel('Topology').locator('[data-tone=good]').nth(3).waitFor()
  t.match(await panel('Outputs').getByRole('definition').textContent(), /^https:\/\//)
  t.equal((await home.json('deployments', 'get', 'kube')).inputs.max_workers, 3)
  await inspect(t, 'deployment')
})

await step('the kubeconfig that it gives reaches a Ready node', async (t) => {
  await link('Cluster').click()
  const [download] = await Promise.all([page.waitForEvent('download'), button('Download kubeconfig').click()])
  t.equal(download.suggestedFilename(), 'kube.kubeconfig')
  await download.saveAs(kubeconfig)
  t.match(readFileSync(kubeconfig, 'utf8'), 'admin@kube')
  t.strictSame((await read('nodes')).items.map(isReady), [true])
})

await step('the cluster page follows the cluster as it grows', async (t) => {
  for (const name of ['web', 'notes']) await kubectl('apply', '--filename', inCheckout(`deploy/demo/${name}.yaml`))
  const containers = [{ name: 'giant', image: 'slipway.local/busybox:1', resources: { requests: { cpu: '64' } } }]
  await apply('Pod', { metadata: { name: 'giant' }, spec: { containers } })
  await kubectl('rollout', 'status', 'deployment/web', '--timeout', '240s')
  await readyPod('notes-0')

  await page.getByText('3 of 3', { exact: true }).waitFor()
  await row('Service default/web', panel('Load balancers'))
    .getByText(await addressOf('web'))
    .waitFor()
  await row('PersistentVolumeClaim default/notes', panel('Volumes')).getByText('ready').waitFor()
  await row('default/giant', panel('Pending pods')).getByText('insufficient cpu').waitFor()
  t.match(await row('add', panel('Autoscaler decisions')).first().textContent(), /workers-/)
  await panel('Nodes').getByRole('heading', { name: 'local · local-a' }).waitFor()
  const cpus = () =>
    panel('Nodes')
      .getByRole('meter', { name: 'CPU' })
      .evaluateAll((meters) => meters.map(({ value, max }) => value / max))
  t.ok(
    await eventually(async () => (await cpus()).filter((part) => part >= 0.6 && part <= 1).length === 3),
    'each node bears one web pod',
  )
  // The control plane counts too. The first figure is from the manager's record, and not from this page's watching.
  await page.reload()
  t.match(
    await page.getByRole('img', { name: /^Machines over time/ }).getAttribute('aria-label'),
    /between [12] and 4$/,
  )
  await panel('Nodes').getByRole('meter').first().waitFor()
  await inspect(t, 'cluster')

  await button('Scale workers').click()
  await field('At least').fill('3')
  await confirm('Save')
  await row('3 to 3', panel('Pools')).waitFor()
  t.match((await home.json('clusters', 'status', 'kube')).pools, [{ min: 3, max: 3 }])
})

await step('the ledger, the executions and an instance each have a view', async (t) => {
  await link('Overview').click()
  await button(/^control_plane/).click()
  await dialog.getByText('Runtime properties').waitFor()
  await page.reload()
  t.match(await dialog.getByRole('heading').first().textContent(), /^control_plane_/, 'it has a URL of its own')
  await inspect(t, 'instance')
  await confirm('Close')

  await link('Resources').click()
  await row('load balancer').waitFor()
  await inspect(t, 'deployment-resources')
  await go('Ledger')
  await row('load balancer').waitFor()
  await inspect(t, 'ledger')
  await button('Look for strays').click()
  await button('Look', dialog).click()
  await dialog.getByText('No strays were found.').waitFor()
  await confirm('Close')

  await go('Executions')
  await row('install').waitFor()
  await inspect(t, 'executions')
  await link('install').click()
  await panel('Log').getByText("'install' workflow execution succeeded").waitFor()
  t.equal(await panel('Timeline').getByRole('button').count(), 4)
  await inspect(t, 'execution')
  await go('Deployments')
  await row('kube').waitFor()
  await inspect(t, 'deployments')
})

await step('uninstall shows what will go, and asks for the name and about the disk', async (t) => {
  await link('kube').click()
  await button('Run a workflow').click()
  await field('Workflow').selectOption('reinstall')
  t.match(
    await dialog.getByRole('alert').textContent(),
    /can delete a disk.*default\/notes/s,
    'so does any that removes',
  )
  t.ok(await button('Run', dialog).isDisabled())
  await confirm('Close')

  await button('Uninstall').click()
  await dialog.getByText('These will go').waitFor()
  await dialog.getByLabel('This cannot be undone').waitFor()
  t.match(await dialog.textContent(), /4 machines.*This deletes a disk.*default\/notes/s)
  t.match(await dialog.textContent(), '1 load balancerService default/web')
  await field('Type kube to confirm').fill('cube')
  t.ok(await button('Uninstall', dialog).isDisabled())
  await field('Type kube to confirm').fill('kube')
  await inspect(t, 'uninstall')
  await button('Uninstall', dialog).click()
  t.equal(await dialog.locator('input:invalid').count(), 1, 'the name is not enough to delete a disk')
  await dialog.getByLabel('This cannot be undone').check()
  await confirm('Uninstall')
  await status('Completed')
  t.strictSame(cloudOf(home).holdings(), [])
  const { url, token } = home.manager()
  const history = await fetch(`${url}/api/slipway/v1/deployments/kube/cluster/history`, {
    headers: { 'authentication-token': token },
  })
  t.match((await history.json()).items.at(-1), { machines: 0, cost_per_hour: 0 }, 'its chart ends at nothing')
})

await step('all along, the browser logged no error and asked no other host', async (t) => {
  t.strictSame(visitor.takeErrors(), [])
  t.strictSame([...visitor.origins], [home.manager().url])
})

await step('what is uninstalled can be deleted', async (t) => {
  await link('kube').click()
  await button('Delete kube').click()
  await confirm('Delete')
  await page.getByText('Nothing is deployed yet').waitFor()
  t.strictSame(await home.json('deployments', 'list'), [])
})
