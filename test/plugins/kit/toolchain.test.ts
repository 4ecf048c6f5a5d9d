import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import {
  mkdtempSync,
  readdirSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import t from 'tap'
import { AGENT_NODE, findPortableNode } from '../../../plugins/kit/toolchain/agent-node.ts'
import { fromCondaForge } from '../../../plugins/kit/toolchain/conda-forge.ts'
import { artifactPath, fromReleases, hostArchitecture, obtain, restore } from '../../../plugins/kit/toolchain/index.ts'
import { fromPath } from '../../../plugins/kit/toolchain/installed.ts'
import { binary } from '../../support/cache.ts'

const signal = new AbortController().signal
const KUBECTL = { name: 'kubectl', version: '1.2.3', architecture: 'arm64' }
const KUBECTL_PATH = '/dl.k8s.io/release/v1.2.3/bin/linux/arm64/kubectl'
const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex')

/** An empty cache, and a mirror that serves `files`. */
async function open(t, files: Record<string, string | Buffer> = {}) {
  const cacheDir = mkdtempSync(join(tmpdir(), 'slipway-toolchain-'))
  const server = createServer(({ url }, response) => response.writeHead(url in files ? 200 : 404).end(files[url]))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => {
    server.close().closeAllConnections()
    rmSync(cacheDir, { recursive: true })
  })
  const host = { cacheDir, stateDir: cacheDir, progress: () => {} }
  return { host, sources: [fromReleases(`http://127.0.0.1:${server.address().port}/`)] }
}

const release = (content: string, published = sha256(content)) => ({
  [KUBECTL_PATH]: content,
  [`${KUBECTL_PATH}.sha256`]: published,
})

await t.test('a release is checked, kept by digest, and then needs no source', async (t) => {
  const { host, sources } = await open(t, release('program'))
  const [artifact, twin] = await Promise.all([1, 2].map(() => obtain(KUBECTL, host, signal, sources)))
  t.strictSame([artifact, twin], [{ ...KUBECTL, sha256: sha256('program'), size: 7 }, artifact])
  t.equal(statSync(artifactPath(host, artifact.sha256)).mode & 0o777, 0o755)
  t.strictSame(await obtain(KUBECTL, host, signal, []), artifact)

  truncateSync(artifactPath(host, artifact.sha256), 3)
  t.equal(
    readFileSync(await restore(artifact, host, signal, sources), 'utf8'),
    'program',
    'one cut short is fetched again',
  )
})

await t.test("an archive's member is found by the archive's own line of a checksum list", async (t) => {
  const [files, folder] = [{}, 'etcd-v1.2.3-linux-arm64']
  const { host, sources } = await open(t, files)
  const pack = `mkdir ${folder}; printf client >${folder}/etcdctl; printf server >${folder}/etcd; tar -cz ${folder}`
  const archive = execFileSync('sh', ['-ec', pack], { cwd: host.cacheDir })
  const base = '/github.com/etcd-io/etcd/releases/download/v1.2.3'
  files[`${base}/${folder}.tar.gz`] = archive
  files[`${base}/SHA256SUMS`] = `${sha256('')}  other.tar.gz\r\n${sha256(archive)} *./${folder}.tar.gz\r\n`
  t.equal((await obtain({ ...KUBECTL, name: 'etcd' }, host, signal, sources)).sha256, sha256('server'))
})

for (const [name, [files, reason]] of Object.entries({
  'a wrong checksum': [release('tampered', sha256('program')), /has the checksum \w+, but \w+ was published/],
  'a page in the place of a checksum': [release('program', '<html>'), /has no checksum for kubectl/],
  'no checksum': [{ [KUBECTL_PATH]: 'program' }, /kubectl.sha256 answered 404/],
})) {
  await t.test(`with ${name}, nothing is kept`, async (t) => {
    const { host, sources } = await open(t, files)
    await t.rejects(obtain(KUBECTL, host, signal, sources), reason)
    t.strictSame(readdirSync(host.cacheDir, { recursive: true }), ['scratch'])
  })
}

await t.test('a locked binary is never swapped for another build of its version', async (t) => {
  const [rebuilt, original] = [await open(t, release('rebuilt')), await open(t, release('program'))]
  const locked = { ...KUBECTL, sha256: sha256('program'), size: 7 }
  await t.rejects(restore(locked, rebuilt.host, signal, rebuilt.sources), /found another build/)
  const path = await restore(locked, rebuilt.host, signal, [...rebuilt.sources, ...original.sources])
  t.equal(readFileSync(path, 'utf8'), 'program')
})

await t.test('a name, version or digest cannot lead out of the cache', async (t) => {
  const { host } = await open(t)
  for (const change of [{ name: 'constructor' }, { version: '../1.2.3' }, { architecture: '../../arm64' }]) {
    await t.rejects(obtain({ ...KUBECTL, ...change }, host, signal, []), { kind: 'invalid' })
  }
  t.throws(() => artifactPath(host, '../etc/passwd'), { kind: 'invalid' })
})

await t.test('from PATH comes only a program of the very version; conda-forge is the only channel', async (t) => {
  const { cacheDir } = (await open(t)).host
  const program = (name: string, content: string | Buffer) =>
    writeFileSync(join(cacheDir, name), content, { mode: 0o755 })
  t.intercept(process, 'env', { value: { PATH: `${cacheDir}:/usr/bin:/bin` } })
  const here = { ...KUBECTL, architecture: hostArchitecture() }
  program('kubectl', '#!/bin/sh\necho v1.2.3')
  await t.rejects(fromPath(here, cacheDir, signal), /needs other files of this computer/)
  program('kubectl', readFileSync('/bin/true'))
  await t.rejects(fromPath(here, cacheDir, signal), /is version unknown/)
  await t.rejects(fromPath({ ...here, name: 'kubelet' }, cacheDir, signal), /never taken from PATH/)

  program('micromamba', '#!/bin/sh\necho "$@" >"$0.args"')
  await fromCondaForge(KUBECTL, cacheDir, signal)
  const args = readFileSync(join(cacheDir, 'micromamba.args'), 'utf8')
  t.match(args, '--override-channels -c conda-forge --platform linux-aarch64 kubernetes-client==1.2.3')
})

await t.test("a Node that cannot be copied is passed over for the agent's", async (t) => {
  const { cacheDir } = (await open(t)).host
  const [shim, whole] = ['shim', 'whole'].map((name) => join(cacheDir, name))
  for (const folder of [shim, whole]) mkdirSync(folder)
  writeFileSync(join(shim, 'node'), '#!/bin/sh\necho v99.0.0', { mode: 0o755 })
  symlinkSync(await binary('node'), join(whole, 'node'))
  t.intercept(process, 'env', { value: { PATH: `${shim}:${whole}` } })
  t.strictSame(await findPortableNode(), { path: join(whole, 'node'), version: AGENT_NODE.version })
})
