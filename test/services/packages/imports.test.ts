import { createHash } from 'node:crypto'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { readImportMap, readPackage } from '../../../services/packages/index.ts'
import { folderOf } from '../../support/archives.ts'
import { problemsOf, VERSION } from '../../support/blueprints.ts'
import { LOOPBACK, serve } from './serve.ts'

const importing = (...references) => `${VERSION}imports: ${JSON.stringify(references)}\n`
/** A file that shows itself by the input that it declares. */
const marked = (name, ...references) => `${importing(...references)}inputs: { ${name}: {} }`
const marksOf = async (reading) => Object.keys((await reading).blueprint.inputs)
const read = (t, files, options = {}) => readPackage(folderOf(t, files), undefined, { allow: [], ...options })

t.test('a relative import starts at the file that names it', async (t) => {
  const root = folderOf(t, {
    'site/main.yaml': importing('../shared/a.yaml'),
    'shared/a.yaml': marked('a', './b.yaml', '../shared/b.yaml'),
    'shared/b.yaml': marked('b'),
  })
  t.strictSame(await marksOf(readPackage(root, 'site/main.yaml')), ['a', 'b'])
})

t.test('the base types of every version resolve with no network', async (t) => {
  const references = [
    'cloudify/types/types.yaml',
    'http://www.getcloudify.org/spec/cloudify/3.1/types.yaml',
    'https://getcloudify.org/spec/cloudify/4.4.dev1/types.yaml',
    'https://cloudify.co/spec/cloudify/6.4.0/types.yaml',
    'https://raw.githubusercontent.com/cloudify-cosmo/cloudify-manager/4.3/resources/rest-service/cloudify/types/types.yaml',
    'slipway/types.yaml',
  ]
  for (const imports of [...references.map((one) => [one]), references]) {
    const main = `${importing(...imports)}node_templates: { vm: { type: cloudify.nodes.Compute } }`
    t.strictSame((await read(t, { 'blueprint.yaml': main })).imports, [], imports.at(-1))
  }
})

t.test('an import outside the package is refused', async (t) => {
  const around = folderOf(t, { 'secret.yaml': marked('secret') })
  for (const reference of ['../secret.yaml', join(around, 'secret.yaml'), 'link.yaml']) {
    const root = folderOf(t, { 'blueprint.yaml': importing(reference) })
    symlinkSync(join(around, 'secret.yaml'), join(root, 'link.yaml'))
    t.match(await problemsOf(readPackage(root, undefined)), [`'${reference}': it is outside the package`])
  }
  const byUrl = { 'blueprint.yaml': importing(`file://${around}/secret.yaml`) }
  t.match(await problemsOf(read(t, byUrl)), ['is not an http or https URL'])
})

t.test('an import that cannot be read says why', async (t) => {
  const faults = [
    ['Types/DB.yaml', "did you mean 'types/db.yaml'?"],
    ['slipway/type.yaml', "did you mean 'slipway/types.yaml'?"],
    ['latin.yaml', 'it is not UTF-8 text; save it as UTF-8'],
    ['plugin:absent', 'there is no such plugin; upload it, or name its YAML in an import map'],
    ['n--blueprint:absent', 'there is no such blueprint'],
  ]
  const files = { 'types/db.yaml': '', 'latin.yaml': Buffer.from('# café', 'latin1') }
  for (const [reference, why] of faults) {
    t.match(await problemsOf(read(t, { ...files, 'blueprint.yaml': importing(reference) })), [why])
  }
})

t.test('a URL is fetched once, with the files beside it, and is returned to be stored', async (t) => {
  const routes = { '/lib/a.yaml': marked('a', '../b.yaml'), '/b.yaml': marked('b') }
  const { url, requests } = await serve(t, routes)
  const files = { 'blueprint.yaml': importing(`x--${url}/lib/a.yaml`, `y--${url}/lib/a.yaml`) }
  t.match(await problemsOf(read(t, files)), [/may not fetch from 127.0.0.1/, /may not fetch/])

  const { blueprint, imports } = await read(t, files, { allow: LOOPBACK })
  t.strictSame(Object.keys(blueprint.inputs), ['x--a', 'y--a', 'x--b', 'y--b'])
  t.equal(requests.length, 2)
  const digestOf = (text) => createHash('sha256').update(text).digest('hex')
  const stored = Object.entries(routes).map(([path, text]) => ({ import: url + path, digest: digestOf(text), text }))
  t.strictSame(imports, stored)

  const uploaded = { rootDir: folderOf(t, files), mainFile: 'blueprint.yaml', imports }
  const later = read(t, { 'blueprint.yaml': importing('z--blueprint:first') }, { blueprint: async () => uploaded })
  t.equal((await marksOf(later)).length, 4, 'a blueprint that imports this one uses what was stored')
  t.equal(requests.length, 2)
})

t.test('a plugin is asked for by name and version', async (t) => {
  const plugin = async (name, version) => `inputs: { "${name} ${version}": {} }`
  const files = { 'blueprint.yaml': importing('plugin:a', 'plugin:b?version= >=1.2,<2&distribution=centos') }
  t.strictSame(await marksOf(read(t, files, { plugin })), ['a undefined', 'b >=1.2,<2'])
})

t.test('an import map wins over the package, the built-in types and the network', async (t) => {
  const map = {
    'local.yaml': 'one.yaml',
    'http://cloudify.co/spec/cloudify/5.0.0/types.yaml': 'two.yaml',
    'plugin:p?version=1': 'plugins/three.yaml',
    'https://example.com/lib/four.yaml': 'four.yaml',
    'https://example.com/lib/five.yaml': 'plugins/five.yaml',
    'https://example.com/six.yaml': 'six.yaml',
  }
  const mirror = folderOf(t, {
    'map.json': `\uFEFF${JSON.stringify(map, null, '\t').replaceAll('\n', '\r\n')}`,
    'one.yaml': marked('one'),
    'two.yaml': marked('two'),
    'plugins/three.yaml': marked('three'),
    'four.yaml': marked('four', 'five.yaml', '../six.yaml', 'seven.yaml'),
    'five.yaml': marked('unmapped'),
    'plugins/five.yaml': marked('five'),
    'six.yaml': marked('six'),
    'seven.yaml': marked('seven'),
  })
  const files = { 'blueprint.yaml': importing(...Object.keys(map).slice(0, 4)), 'local.yaml': marked('local') }
  const importMap = await readImportMap(join(mirror, 'map.json'))
  t.equal((await marksOf(read(t, files, { importMap }))).join(' '), 'one two three four five six seven')
})

t.test('a faulty import map says why', async (t) => {
  const folder = folderOf(t, {
    'text.json': 'a: b',
    'list.json': '[]',
    'deep.json': '{"a": {}}',
    'gone.json': '{"a": "b"}',
  })
  const faults = {
    text: 'it is not JSON',
    list: 'must be a JSON object',
    deep: "'a' must map to",
    none: 'no such file',
  }
  for (const [name, why] of Object.entries(faults)) {
    await t.rejects(readImportMap(join(folder, `${name}.json`)), { name: 'PackageError', message: why })
  }
  const importMap = await readImportMap(join(folder, 'gone.json'))
  t.match(await problemsOf(read(t, { 'blueprint.yaml': importing('a') }, { importMap })), [
    'the import map points it to',
  ])
})

t.test('the main file is the one named, blueprint.yaml, or the only one', async (t) => {
  const mainOf = async (names, named?) => {
    const root = folderOf(t, Object.fromEntries(names.map((name) => [name, VERSION])))
    return (await readPackage(root, named)).mainFile
  }
  t.equal(await mainOf(['aws.yaml', 'blueprint.yaml']), 'blueprint.yaml')
  t.equal(await mainOf(['aws.yaml', '._aws.yaml', 'types/t.yaml']), 'aws.yaml')
  await t.rejects(mainOf(['aws.yaml', 'gcp.yaml']), /choose one with --blueprint-filename: aws.yaml, gcp.yaml/)
  await t.rejects(mainOf(['aws.yaml', 'gcp.yaml'], 'AWS.yml'), /did you mean 'aws.yaml'/)
  await t.rejects(mainOf([]), /nor any other YAML file/)
})
