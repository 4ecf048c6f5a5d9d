import { X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { ClusterApi, type Manifest, onMachine } from '../../kit/bootstrap/index.ts'
import type { ClusterSpec, DriverContext, Machine } from '../../sdk/index.ts'

// Cluster Autoscaler and the provider each get a certificate of their own, and trust the other's alone. With no
// authority, there is no key that could make a third.

const ADDRESS = 'slipway.io/address'
const MOUNTED_AT = '/etc/slipway'

const MAKE_PAIR = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -keyout - \\
  -subj "/CN=$NAME" -addext "subjectAltName=$ALTERNATIVE" -addext "extendedKeyUsage=$USAGE" 2>/dev/null`

type Pair = { key: string; certificate: string }

const secretOf = (side: 'server' | 'client', address = ''): Manifest => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: `slipway-autoscaler-${side}`, namespace: 'kube-system', annotations: { [ADDRESS]: address } },
})

function isAgeing({ data }: Manifest): boolean {
  const { validFrom, validTo } = new X509Certificate(Buffer.from(Object(data)['tls.crt'], 'base64'))
  return Date.now() > (Date.parse(validFrom) + 2 * Date.parse(validTo)) / 3
}

/** Keeps the two Secrets there for just as long as the cluster has an external autoscaler, and true to its address. */
export function ensureAutoscalerKeys(
  spec: ClusterSpec,
  machine: Machine,
  context: DriverContext<'cluster'>,
): Promise<void> {
  return ClusterApi.use(context, async (api) => {
    const { host, port } = spec.externalAutoscaler ?? {}
    const address = `${host}:${port}`
    const [server, client] = [secretOf('server', address), secretOf('client', address)]
    // The server's is written last and deleted first, so it vouches for both.
    const present = await api.find(server)
    if (present && Object(present.metadata.annotations)[ADDRESS] === address && !isAgeing(present)) return
    for (const secret of [server, client]) if (await api.find(secret)) await api.delete(secret)
    if (host === undefined) return

    const make = async (NAME: string, USAGE: string): Promise<Pair> => {
      const variables = { NAME, USAGE, ALTERNATIVE: `${isIP(host) ? 'IP' : 'DNS'}:${host}` }
      const pem = await onMachine(machine, context, (shell) => shell.script(MAKE_PAIR, variables))
      const [key = '', certificate = ''] = pem.split(/(?=-----BEGIN CERTIFICATE)/)
      return { key, certificate }
    }
    const [ours, theirs] = [
      await make('slipway-provider', 'serverAuth'),
      await make('cluster-autoscaler', 'clientAuth'),
    ]
    const paths = { key: `${MOUNTED_AT}/tls.key`, cert: `${MOUNTED_AT}/tls.crt`, cacert: `${MOUNTED_AT}/ca.crt` }
    const settings = { 'cloud-config': JSON.stringify({ address, ...paths }) }
    await api.apply({ ...client, stringData: { ...filesOf(theirs, ours), ...settings } })
    await api.apply({ ...server, stringData: filesOf(ours, theirs) })
  })
}

function filesOf(own: Pair, peer: Pair): Record<string, string> {
  return { 'tls.key': own.key, 'tls.crt': own.certificate, 'ca.crt': peer.certificate }
}
