import { ClusterApi, type Manifest } from '../../../kit/bootstrap/index.ts'
import { poll } from '../../../kit/poll.ts'
import type { DeploymentContext } from '../../../sdk/index.ts'

const EMPTY_WITHIN_MS = 2 * 60_000

function isDaemon({ metadata }: Manifest): boolean {
  const owners = (metadata.ownerReferences as { kind: string }[] | undefined) ?? []
  return owners.some(({ kind }) => kind === 'DaemonSet' || kind === 'Node')
}

/** So that each pod ends as it wishes, and each disk is unmounted whole. No disruption budget can hold this up. */
export function vacate(names: string[], context: DeploymentContext): Promise<void> {
  return ClusterApi.use(context, async (api) => {
    const nodes = async (): Promise<Manifest[]> =>
      (await api.list({ apiVersion: 'v1', kind: 'Node' })).filter(({ metadata }) => names.includes(metadata.name))
    const pods = async (): Promise<Manifest[]> =>
      (await api.list({ apiVersion: 'v1', kind: 'Pod' })).filter(
        (pod) => names.includes(Object(pod.spec).nodeName) && !isDaemon(pod),
      )
    for (const node of await nodes()) await api.patch(node, { spec: { unschedulable: true } })
    for (const pod of await pods()) await api.delete(pod)

    const pace = { everyMs: 1000, withinMs: EMPTY_WITHIN_MS, signal: context.signal }
    await poll('their last pod', pace, async () => {
      const hasDisks = (await nodes()).some(({ status }) => Object(status).volumesInUse?.length > 0)
      return !hasDisks && (await pods()).length === 0
    })
  })
}
