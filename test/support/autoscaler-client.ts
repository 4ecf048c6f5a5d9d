// Cluster Autoscaler's side of externalgrpc. With the published protocol at hand, that is what it speaks.
import { existsSync } from 'node:fs'
import { checkServerIdentity } from 'node:tls'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { credentials, makeClientConstructor } from '@grpc/grpc-js'
import { loadSync } from '@grpc/proto-loader'

const PUBLISHED = fileURLToPath(new URL('../../../../shared/contracts/proto/externalgrpc.proto', import.meta.url))
const OURS = fileURLToPath(new URL('../../services/provider/autoscaler/external/hooks.proto', import.meta.url))

export const withoutPublished = !existsSync(PUBLISHED) && `the published protocol is not at ${PUBLISHED}`

/** `files` are those of the Secret that Cluster Autoscaler mounts. */
export function autoscalerClient(address: string, files: Record<string, Buffer>) {
  const protocol = loadSync(withoutPublished ? OURS : PUBLISHED, { keepCase: true, defaults: true, enums: String })
  const Client = makeClientConstructor(
    protocol['clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider'],
    'CloudProvider',
  )
  // Node refuses to send an address as the server's name, which Go simply leaves out.
  const options = { 'grpc.ssl_target_name_override': 'provider', 'grpc.use_local_subchannel_pool': 1 }
  const verify = { checkServerIdentity: (_name, peer) => checkServerIdentity(address.replace(/:\d+$/, ''), peer) }
  const client = new Client(
    address,
    credentials.createSsl(files['ca.crt'], files['tls.key'], files['tls.crt'], verify),
    options,
  )
  return {
    call: (name: string, request = {}) =>
      promisify(client[name].bind(client))(request, { deadline: Date.now() + 5000 }),
    close: () => client.close(),
  }
}
