import { setTimeout as sleep } from 'node:timers/promises'
import {
  type AnyObject,
  nameOf,
  type ObjectApi,
  readinessOf,
  referenceTo,
  refuseUnsafeChange,
  type TypeName,
} from '../../../plugins/kit/kubernetes/index.ts'
import { RBAC, RIGHTS_FINALIZER } from '../rights-keeper.ts'
import { type Installation, identityOf, manifestsOf, OPERATOR_LABEL } from './manifests.ts'

export type Site = Pick<Installation, 'name' | 'namespace'> & {
  objects: ObjectApi
  patienceMs: number
  say(text: string): void
  signal: AbortSignal
}

/** In the order in which to remove them: the operator stops before it loses its rights. */
const PARTS: TypeName[] = [
  { apiVersion: 'apps/v1', kind: 'Deployment' },
  ...['Secret', 'ServiceAccount'].map((kind) => ({ apiVersion: 'v1', kind })),
  ...['RoleBinding', 'Role', 'ClusterRoleBinding', 'ClusterRole'].map((kind) => ({ apiVersion: RBAC, kind })),
]

export const ownerOf = ({ name, namespace }: Site): string => `operator/${namespace}/${name}`
export const namespaceOf = ({ namespace: name }: Pick<Site, 'namespace'>): AnyObject => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name },
})

/** Waits until `obstacle` has nothing to say, and fails with the last thing that it did. */
export async function untilClear(site: Site, obstacle: () => Promise<string | undefined>): Promise<void> {
  const { patienceMs, signal } = site
  const deadline = performance.now() + patienceMs
  for (let last = await obstacle(); last !== undefined; last = await obstacle()) {
    if (performance.now() >= deadline) throw new Error(`After ${patienceMs / 1000} s, ${last}`)
    await sleep(250, undefined, { signal })
  }
}

/** Removes the operator's parts, but for those that are wanted. */
export async function pruneParts(site: Site, wanted: AnyObject[]): Promise<void> {
  const names = new Set(wanted.map((object) => nameOf(referenceTo(object))))
  for (const type of PARTS) {
    for (const object of await site.objects.list(type, `${OPERATOR_LABEL}=${identityOf(site)}`)) {
      const reference = referenceTo(object)
      if (names.has(nameOf(reference))) continue
      await site.objects.removeFinalizer(object, RIGHTS_FINALIZER)
      await site.objects.remove(reference, ownerOf(site))
      site.say(`Deleted ${nameOf(reference)}`)
    }
  }
}

export async function deploy(installation: Installation, crds: AnyObject[], site: Site): Promise<void> {
  const { objects } = site
  const advice = `See why with \`kubectl --namespace ${site.namespace} logs deployment/${site.name}\`, or \`describe pods\`.`
  async function put(object: AnyObject, options: { adopt?: boolean } = {}): Promise<void> {
    const reference = referenceTo(await objects.apply(object, ownerOf(site), options))
    site.say(`Applied ${nameOf(reference)}`)
    await untilClear(site, async () => {
      const present = await objects.find(reference)
      const readiness = present ? readinessOf(present) : { state: 'failed', reason: 'it is gone' }
      return 'reason' in readiness ? `${nameOf(reference)} is not ready: ${readiness.reason}. ${advice}` : undefined
    })
  }
  for (const namespace of installation.watched) {
    if (!(await objects.find(referenceTo(namespaceOf({ namespace })))))
      throw new Error(`There is no namespace ${namespace} to watch. Create it first.`)
  }
  const manifests = manifestsOf(installation)
  for (const wanted of [...crds, ...manifests]) refuseUnsafeChange(await objects.find(referenceTo(wanted)), wanted)
  // A namespace that exists stays its maker's.
  if (!(await objects.find(referenceTo(namespaceOf(site))))) await put(namespaceOf(site))
  for (const crd of crds) await put(crd, { adopt: true })
  for (const manifest of manifests) await put(manifest)
  await pruneParts(site, manifests)
}
