import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tarGz } from '../../support/archives.ts'
import { logInTo, openBrowser } from '../../support/browser.ts'
import { openHome } from '../../support/cli.ts'
import { archiveOf, ONE_NODE } from '../../support/manager.ts'
import { wagonOf } from '../../support/wagons.ts'
import { fileOf, PLUGIN_YAML, serveFiles } from './files.ts'

await t.test('uploads', async (t) => {
  const home = openHome(t, { SLIPWAY_ALLOWED_HOSTS: '127.0.0.1' })
  const visitor = await (await openBrowser(t))()
  const { page, dialog, button, panel, field, row, go, confirm, inspect, takeErrors } = visitor
  const site = await serveFiles(t, {
    'shop.tar.gz': archiveOf(ONE_NODE),
    'tools.wgn': wagonOf('tools', '2.0', []),
    'plugin.yaml': PLUGIN_YAML,
  })
  await logInTo(home, visitor)
  const startUpload = () => go('Local Blueprints').then(() => button('Upload').click())

  await t.test('a blueprint comes from a URL, once that is right', async (t) => {
    await startUpload()
    await field('Blueprint URL').fill(`${site}/shoop.tar.gz`)
    await page.keyboard.press('Tab')
    t.match(await dialog.getByRole('alert').textContent(), 'the server answered 404')
    await field('Blueprint URL').fill(`${site}/shop.tar.gz`)
    await page.keyboard.press('Enter')
    await confirm('Upload')
    await page.getByRole('heading', { name: 'shop', exact: true }).waitFor()
    t.strictSame(takeErrors(), ['400'])
  })

  await t.test('an error shows the line at fault, and another file can be chosen with no new upload', async (t) => {
    const yaml = (type: string) =>
      `tosca_definitions_version: cloudify_dsl_1_5\r\nimports: [slipway/types.yaml]\r\nnode_templates:\r\n  vm: { type: ${type} }\r\n`
    const archive = tarGz(
      { name: 'two/bad.yaml', content: yaml('cloudify.nodes.Rooot') },
      { name: 'two/100% good.yaml', content: yaml('cloudify.nodes.Root') },
    )
    await startUpload()
    await field('Blueprint file').setInputFiles(fileOf('two (1).tar.gz', archive))
    await field('Blueprint YAML file').selectOption('bad.yaml')
    await button('Upload', dialog).click()
    t.match(
      await dialog.getByRole('alert').textContent(),
      /bad\.yaml:4:\d+.*\n {2}4 \| {3}vm: \{ type: cloudify\.nodes\.Rooot \}\n.*\^/,
    )
    await inspect(t, 'blueprint-error')
    await field('Blueprint YAML file').selectOption('100% good.yaml')
    await confirm('Upload')
    t.match(await home.json('blueprints', 'get', 'two-1'), { main_file_name: '100% good.yaml' })
    t.strictSame(takeErrors(), ['400'])
  })

  await t.test('a large upload shows how far it is, and can be cancelled and tried again', async (t) => {
    const large = join(home.folder, 'large.tar.gz')
    writeFileSync(large, archiveOf(ONE_NODE, { ballast: randomBytes(24 * 2 ** 20) }))
    const network = await page.context().newCDPSession(page)
    const limitTo = (uploadThroughput: number) =>
      network.send('Network.emulateNetworkConditions', {
        offline: false,
        latency: 0,
        downloadThroughput: -1,
        uploadThroughput,
      })
    await network.send('Network.enable')
    await limitTo(250_000)
    await startUpload()
    await field('Blueprint file').setInputFiles(large)
    await dialog.getByText(/^[1-9]\d?%$/).waitFor()
    await inspect(t, 'blueprint-progress')
    await button('Cancel', dialog).click()
    t.match(await dialog.getByRole('alert').textContent(), 'The upload was cancelled.')
    t.ok(await button('Upload', dialog).isDisabled())

    await limitTo(-1)
    await button('Retry', dialog).click()
    await confirm('Upload')
    t.equal((await home.json('blueprints', 'get', 'large')).id, 'large')
    t.strictSame(takeErrors(), [])
  })

  await t.test('a wagon and its YAML come from URLs', async (t) => {
    await go('System Resources')
    await button('Upload', panel('Plugins')).click()
    await field('Wagon URL').fill(`${site}/tools.wgn`)
    await button('Upload', dialog).click()
    t.match(await dialog.getByRole('alert').textContent(), 'it has no plugin.yaml')
    await field('YAML URL').fill(`${site}/plugin.yaml`)
    await button('Upload', dialog).click()
    t.notMatch(await dialog.getByRole('status').textContent(), 'replaces')
    await confirm('Close')
    await button('Delete tools 2.0', row('tools')).click()
    await confirm('Delete')
    t.strictSame(await home.json('plugins', 'list'), [])
    t.strictSame(takeErrors(), ['400'])
  })
})
