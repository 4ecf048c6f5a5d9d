import { z } from 'zod'
import {
  ADMIN_KUBECONFIG,
  ApiRefusal,
  ClusterApi,
  narrowKubeconfig,
  withJoinToken,
  withToken,
} from '../../kit/bootstrap/index.ts'
import { insist } from '../../kit/insist.ts'
import { changeKept } from '../../kit/kept.ts'
import { operation } from '../../kit/operations.ts'
import { type OperationContext, PluginError } from '../../sdk/index.ts'
import { refuseTaken } from '../drivers/attached/index.ts'
import { propertiesOf } from './node.ts'

const Properties = z.object({ text: z.string(), context: z.string().trim().min(1).optional() })

const REVIEWS = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews'
const Review = z.object({ status: z.object({ allowed: z.boolean() }) })
const TOKEN_WORKS_WITHIN_MS = 10_000

async function mayDoAnything(api: ClusterApi): Promise<boolean> {
  const spec = { resourceAttributes: { group: '*', resource: '*', verb: '*' } }
  return Review.parse(await api.create(REVIEWS, { spec })).status.allowed
}

async function refuseWeak(api: ClusterApi): Promise<void> {
  const isAdministrator = await mayDoAnything(api).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof ApiRefusal && error.status === 401) {
      throw new PluginError('denied', `${api.server} does not accept the kubeconfig's credential. Has it expired?`)
    }
    const fault = /CERT|SIGNATURE/.test(error.code ?? '')
      ? "has a certificate that the kubeconfig's authority does not vouch for"
      : 'does not answer as a Kubernetes API'
    throw new PluginError('invalid', `The kubeconfig's server, ${api.server}, ${fault}: ${error.message}`)
  })
  if (!isAdministrator) throw new PluginError('denied', "The kubeconfig's user needs the role cluster-admin.")
}

function refuseClosed(api: ClusterApi, kubeconfig: string, signal: AbortSignal): Promise<void> {
  return withJoinToken(api, 'Shows whether nodes can join.', async (token) => {
    const logIn = (): Promise<boolean> => ClusterApi.as(withToken(kubeconfig, token), signal, mayDoAnything)
    await insist({ everyMs: 250, withinMs: TOKEN_WORKS_WITHIN_MS, signal }, logIn).catch(() => {
      signal.throwIfAborted()
      throw new PluginError(
        'invalid',
        `${api.server} takes no bootstrap tokens, so no node could join. Start it with --enable-bootstrap-token-auth.`,
      )
    })
  })
}

async function given(context: OperationContext): Promise<string> {
  const properties = await propertiesOf(Properties, context)
  return narrowKubeconfig(properties.text, properties.context)
}

/** It makes nothing, so what depends on it is made only for a cluster that can be attached. */
async function keep(context: OperationContext): Promise<void> {
  const kubeconfig = await given(context)
  const [attached] = await context.ledger.list({ kind: 'cluster' })
  await ClusterApi.as(kubeconfig, context.signal, async (api) => {
    await refuseWeak(api)
    await refuseTaken(api, attached?.key)
    await refuseClosed(api, kubeconfig, context.signal)
  })
  await changeKept(context.kept, ADMIN_KUBECONFIG, () => kubeconfig)
}

async function checkStatus(context: OperationContext): Promise<void> {
  const kept = await context.kept.get<string>(ADMIN_KUBECONFIG)
  if (kept?.value !== (await given(context))) throw new PluginError('invalid', 'The kubeconfig has changed.')
}

/** A heal that fails reinstalls the instance, which must not cost the cluster the kubeconfig that it has. */
async function forget({ ledger, kept }: OperationContext): Promise<void> {
  if ((await ledger.list({ kind: 'cluster' })).length === 0) await kept.delete(ADMIN_KUBECONFIG)
}

export const kubeconfig = { create: operation(keep), check_status: operation(checkStatus), delete: operation(forget) }
