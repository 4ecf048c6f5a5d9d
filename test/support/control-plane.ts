// A real etcd, API server, controller manager and scheduler as plain processes.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { Agent, request } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { load } from 'js-yaml'
import { binary } from './cache.ts'
import { freePorts } from './ports.ts'
import { until } from './until.ts'

const manifest = (name: string) =>
  readFileSync(new URL(`../../plugins/core/manifests/${name}.yaml`, import.meta.url), 'utf8')

const CERTIFICATES = `
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ca -keyout ca.key -out ca.crt
  issue() {
    openssl req -x509 -CA ca.crt -CAkey ca.key -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "$2" \\
      -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,IP:$ADDRESS -keyout "$1.key" -out "$1.crt"
  }
  issue server /CN=kube-apiserver
  issue admin /O=system:masters/CN=admin
  issue provider /CN=slipway-provider`

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>

/** What real kubelets need of a control plane. */
const FOR_KUBELETS = {
  server: `--enable-bootstrap-token-auth --kubelet-preferred-address-types=InternalIP
    --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key`,
  controllers: `--cluster-signing-cert-file=ca.crt --cluster-signing-key-file=ca.key --root-ca-file=ca.crt
    --service-account-private-key-file=server.key`,
}

/**
 * Resolves once pods can be made, with the provider's manifests applied. A `bare` one is the API server alone. One that is
 * `openAt` an address has nothing of Slipway's, and kubelets can join it there.
 */
export async function startControlPlane({ bare = false, openAt = '' } = {}) {
  const [address, more] = openAt ? [openAt, FOR_KUBELETS] : ['127.0.0.1', { server: '', controllers: '' }]
  const folder = mkdtempSync(join(tmpdir(), 'slipway-control-plane-'))
  const read = (file: string) => readFileSync(join(folder, file))
  execFileSync('sh', ['-ec', CERTIFICATES], { cwd: folder, stdio: 'pipe', env: { ...process.env, ADDRESS: address } })
  const [port, etcdPort, peerPort] = await freePorts(3)

  /** `via` is the port of something that stands between the user and the server. */
  const kubeconfig = (user: 'admin' | 'provider', via = port) => {
    const data = (file: string) => read(file).toString('base64')
    const cluster = { server: `https://${address}:${via}`, 'certificate-authority-data': data('ca.crt') }
    const credentials = { 'client-certificate-data': data(`${user}.crt`), 'client-key-data': data(`${user}.key`) }
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: user, user: credentials }],
      contexts: [{ name: 'test', context: { cluster: 'test', user } }],
      'current-context': 'test',
    })
  }
  writeFileSync(join(folder, 'admin.conf'), kubeconfig('admin'))

  const agent = new Agent({ keepAlive: true, ca: read('ca.crt'), cert: read('admin.crt'), key: read('admin.key') })
  /** Calls the API as an administrator. A refusal is thrown, with its `status`. */
  async function call(method: string, path: string, body?: object, more = {}) {
    const content = body instanceof Buffer ? body : body ? JSON.stringify(body) : ''
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'
    const headers = { 'content-type': type, 'content-length': Buffer.byteLength(content), ...more }
    const outgoing = request({ host: address, port, path, method, headers, agent }).end(content)
    const [response] = await once(outgoing, 'response')
    const answer = await json(response)
    if (response.statusCode < 300) return answer
    throw Object.assign(new Error(`${method} ${path}: ${answer.message}`), { status: response.statusCode })
  }

  const children = new Map<string, ChildProcess>()
  async function launch(name: Parameters<typeof binary>[0], flags: string) {
    const log = openSync(join(folder, `${name}.log`), 'w')
    // It ends with the test, however the test ends.
    const command = ['--pdeathsig=KILL', await binary(name), ...flags.trim().split(/\s+/)]
    children.set(name, spawn('setpriv', command, { cwd: folder, stdio: ['ignore', log, log] }))
    closeSync(log)
  }
  async function awaitObject(path: string) {
    const ended = () => [...children].find(([, child]) => child.exitCode !== null)?.[0]
    await until(() => ended() ?? call('GET', path), { everyMs: 100 })
    if (ended()) throw new Error(`${ended()} has ended.`)
  }
  async function admitProvider() {
    const flags = ['--kubeconfig=admin.conf', '--cache-dir=cache', 'create', '--validate=false', '-f-']
    const input = ['provider', 'storage', 'snapshot-types'].map(manifest).join('---\n')
    execFileSync(await binary('kubectl'), flags, { cwd: folder, input })
    await until(() =>
      call('POST', '/apis/snapshot.storage.k8s.io/v1/volumesnapshotclasses', load(manifest('snapshot-class'))),
    )
  }
  async function stop() {
    agent.destroy()
    for (const child of children.values()) if (child.kill('SIGKILL')) await once(child, 'exit')
    rmSync(folder, { recursive: true })
  }

  const [etcd, peer] = [etcdPort, peerPort].map((port) => `http://127.0.0.1:${port}`)
  const client = '--kubeconfig=admin.conf --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=500'
  try {
    await launch(
      'etcd',
      `--data-dir=etcd --listen-client-urls=${etcd} --advertise-client-urls=${etcd} --listen-peer-urls=${peer}`,
    )
    await launch(
      'kube-apiserver',
      `--etcd-servers=${etcd} --bind-address=${address} --advertise-address=${address} --secure-port=${port} ${more.server}
       --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 --authorization-mode=Node,RBAC
       --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt
       --service-account-key-file=server.crt --service-account-signing-key-file=server.key
       --service-account-issuer=https://kubernetes.default.svc --disable-admission-plugins=ServiceAccount`,
    )
    // The last of its start-up hooks makes this. The controller manager waits only ten seconds for them.
    await awaitObject(
      '/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/roles/system:controller:bootstrap-signer',
    )
    // With the long grace, a Node needs no heartbeat, and turns NotReady only when a test says so.
    if (!bare)
      await launch(
        'kube-controller-manager',
        `${client} ${more.controllers} --cloud-provider=external --allocate-node-cidrs --cluster-cidr=10.244.0.0/16
       --node-monitor-grace-period=1h --pvclaimbinder-sync-period=1s --flex-volume-plugin-dir=flex`,
      )
    if (!bare) await launch('kube-scheduler', client)
    if (!openAt) await admitProvider()
    await awaitObject(`/api/v1/namespaces/default${bare ? '' : '/serviceaccounts/default'}`)
  } catch (error) {
    for (const name of children.keys()) console.error(`${name}:\n${read(`${name}.log`).toString().slice(-2000)}`)
    await stop()
    throw error
  }

  /** Holds Kubernetes' own controllers still for as long as `work` takes. */
  async function withoutControllers(work: () => Promise<void>) {
    const manager = children.get('kube-controller-manager')
    manager.kill('SIGSTOP')
    await work().finally(() => manager.kill('SIGCONT'))
  }

  return { port, folder, kubeconfig, call, withoutControllers, stop }
}
