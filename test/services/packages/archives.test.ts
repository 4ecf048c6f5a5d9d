import { randomBytes } from 'node:crypto'
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import t from 'tap'
import { PackageError, packFolder, unpack } from '../../../services/packages/index.ts'
import { folderOf, tar, tarGz, zip } from '../../support/archives.ts'
import { HOSTILE_ARCHIVES } from '../../support/hostile-archives.ts'

const MAIN = { name: 'blueprint.yaml', content: 'text' }
const under = (folder, member) => ({ ...member, name: folder + member.name })

function unpacking(t, archive) {
  const scratch = folderOf(t, { archive })
  return { scratch, root: unpack(join(scratch, 'archive'), join(scratch, 'out')) }
}

/** The text of each file, by path. */
async function contentsOf(t, archive) {
  const root = await unpacking(t, archive).root
  const files = readdirSync(root, { recursive: true }).filter((path) => statSync(join(root, path)).isFile())
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(root, path), 'utf8')]))
}

async function refused(t, archive, words) {
  const { scratch, root } = unpacking(t, archive)
  await t.rejects(root, { name: 'PackageError', message: words }, words)
  t.strictSame(readdirSync(scratch), ['archive'], 'and nothing is left')
}

t.test('every format unpacks, with a top folder or without', async (t) => {
  const members = [MAIN, { name: 'scripts/run.sh', content: 'run' }]
  for (const format of [tar, tarGz, zip]) {
    for (const top of ['', './', 'site-1.0/']) {
      const archive = format(...members.map((member) => under(top, member)))
      t.strictSame(await contentsOf(t, archive), { 'blueprint.yaml': 'text', 'scripts/run.sh': 'run' }, format.name)
    }
  }
  t.strictSame(await contentsOf(t, readFileSync(new URL('fixtures/two-streams.tar.bz2', import.meta.url))), {
    'blueprint.yaml': 'text',
    'scripts/run.sh': 'x'.repeat(200_000),
  })
})

t.test('as GitHub makes them', async (t) => {
  const commit = { name: 'pax_global_header', type: 'GlobalExtendedHeader', content: `52 comment=${'a'.repeat(40)}\n` }
  const archive = tarGz(commit, { name: 'site-main/', type: 'Directory' }, under('site-main/', MAIN))
  t.strictSame(await contentsOf(t, archive), { 'blueprint.yaml': 'text' })
})

t.test('as macOS makes them', async (t) => {
  const members = ['._site', 'site/._é.yaml', 'site/.DS_Store', '__MACOSX/site/._é.yaml', 'site/é.yaml']
  for (const format of [tarGz, zip]) {
    t.strictSame(await contentsOf(t, format(...members.map((name) => ({ name: name.normalize('NFD') })))), {
      'é.yaml': '',
    })
  }
})

t.test('as Windows makes them', async (t) => {
  const inCodePage437 = Buffer.from('site\\caf\x82.yaml', 'latin1')
  const members = ['Desktop.ini', 'site\\', 'site\\Thumbs.db', 'site\\scripts\\run.ps1', inCodePage437]
  t.strictSame(await contentsOf(t, zip(...members.map((name) => ({ name })))), {
    'café.yaml': '',
    'scripts/run.ps1': '',
  })
})

t.test('links within the package are kept, and of a mode only the executable bit', async (t) => {
  const archive = tarGz(
    { name: 'run.sh', content: 'run', mode: 0o4777 },
    { name: 'a/soft', type: 'SymbolicLink', linkpath: '../run.sh' },
    { name: 'hard', type: 'Link', linkpath: 'run.sh' },
  )
  t.strictSame(await contentsOf(t, archive), { 'run.sh': 'run', 'a/soft': 'run', hard: 'run' })
  t.equal(statSync(join(await unpacking(t, archive).root, 'run.sh')).mode & 0o7122, 0o100)
})

for (const [name, { bytes, refusal }] of Object.entries(HOSTILE_ARCHIVES)) {
  t.test(`${name} is refused`, (t) => refused(t, bytes(), refusal))
}

t.test('a fault late in a large archive leaves nothing either', async (t) => {
  const large = { name: 'large', content: randomBytes(6 * 2 ** 20) }
  await refused(t, tar(large, { name: '../x' }), "'../x' leaves")
  t.equal(statSync(join(await unpacking(t, tarGz(MAIN, large)).root, 'large')).size, large.content.length)
})

t.test('a damaged archive, or something else, is refused with the cause', async (t) => {
  const long = { name: 'long', content: randomBytes(10_000) }
  await refused(t, tarGz(long).subarray(0, 5000), 'is corrupt (unexpected end of file)')
  await refused(t, tar(long).subarray(0, 5000), 'is corrupt (it ends early)')
  await refused(t, zip({ ...MAIN, checksum: 1 }), "'blueprint.yaml' fails its checksum")
  await refused(t, zip({ ...long, size: 10 }), 'is corrupt')
  await refused(t, zip({ ...MAIN, flags: 1 }), "'blueprint.yaml' is encrypted")
  await refused(t, zip(), 'it is empty')
  await refused(t, '', 'not a tar.gz, tar, tar.bz2 or zip archive')
  await refused(t, '<!DOCTYPE html><title>Sign in</title>', 'but a web page')
})

t.test('no damage to an archive ends in anything but a package or a refusal', async (t) => {
  const archives = fc.constantFrom(...[tar, tarGz, zip].map((format) => format(MAIN, under('a/', MAIN))))
  const damage = fc.array(fc.noBias(fc.tuple(fc.nat(), fc.nat(255))), { minLength: 1, maxLength: 3 })
  const property = fc.asyncProperty(archives, damage, async (archive, changes) => {
    const damaged = Buffer.from(archive)
    for (const [at, byte] of changes) damaged[at % damaged.length] = byte
    await unpacking(t, damaged).root.catch((error) => {
      if (!(error instanceof PackageError)) throw error
    })
  })
  await t.resolves(fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 100) }))
})

t.test('a packed folder unpacks to the same files', async (t) => {
  const files = { 'blueprint.yaml': 'text', [`${'long/'.repeat(60)}é.sh`]: 'run' }
  const folder = folderOf(t, { ...files, '.git/HEAD': '', '.DS_Store': '' })
  symlinkSync('blueprint.yaml', join(folder, 'link'))
  const archive = await buffer(packFolder(folder))
  t.strictSame(await contentsOf(t, archive), { ...files, link: 'text' })
  t.ok(lstatSync(join(await unpacking(t, archive).root, 'link')).isSymbolicLink())
})

t.test("packing depends on a folder's content alone", async (t) => {
  const [one, other] = [folderOf(t, { a: '1', b: '2' }), folderOf(t, { b: '2', a: '1' })]
  utimesSync(join(other, 'a'), 0, 0)
  chmodSync(join(other, 'b'), 0o600)
  t.ok((await buffer(packFolder(one))).equals(await buffer(packFolder(other))))
})

t.test('a folder is not opened until its archive is read', async (t) => {
  const folder = folderOf(t)
  const archive = packFolder(folder)
  await sleep(100)
  writeFileSync(join(folder, 'blueprint.yaml'), 'text')
  t.strictSame(await contentsOf(t, await buffer(archive)), { 'blueprint.yaml': 'text' })
})

t.test('a folder with a link out of it is not packed', async (t) => {
  const folder = folderOf(t)
  symlinkSync('../secret', join(folder, 'link'))
  await t.rejects(buffer(packFolder(folder)), { name: 'PackageError', message: "'link' is a link to '../secret'" })
})
