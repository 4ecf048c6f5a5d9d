import {
  type AnyObject,
  nameOf,
  OWNER_ANNOTATION,
  referenceTo,
  refuseUnsafeChange,
  type TypeName,
} from '../../../plugins/kit/kubernetes/index.ts'
import { selects } from '../../provider/model/selectors.ts'
import { namespacesIn } from '../cluster.ts'
import { type Crd, crdsOf, defines } from '../project/config.ts'
import type { Project, Watch } from '../project/watches.ts'
import { FINALIZER } from '../resource.ts'
import { namespaceOf, ownerOf, pruneParts, type Site, untilClear } from './deploy.ts'

type Container = { env?: { name: string; value?: string }[] }

const describe = (object: AnyObject): string => nameOf(referenceTo(object))
const isOurs = (object: AnyObject | undefined, site: Site): object is AnyObject =>
  object?.metadata.annotations?.[OWNER_ANNOTATION] === ownerOf(site)

function watchedBy({ spec }: AnyObject): string[] {
  const [container]: Container[] = Object(spec?.template).spec.containers
  return namespacesIn(container?.env?.find(({ name }) => name === 'WATCH_NAMESPACE')?.value)
}

/** Deletes the resources while their operator still runs, since only it can let go of those with a finalizer. */
async function deleteResources(watches: Watch[], watched: string[], site: Site): Promise<void> {
  async function served(watch: Watch): Promise<AnyObject[]> {
    return (await site.objects.list(watch)).filter(
      ({ metadata: { namespace, labels = {}, finalizers = [] } }) =>
        (!namespace || watched.length === 0 || watched.includes(namespace)) &&
        (selects(watch.selector, labels) || finalizers.includes(FINALIZER)),
    )
  }
  await untilClear(site, async () => {
    const left = (await Promise.all(watches.map(served))).flat()
    for (const resource of left.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      await site.objects.delete(resource)
      site.say(`Deleted ${describe(resource)}`)
    }
    const names = left.slice(0, 5).map(describe).join(', ')
    return names
      ? `these are still being deleted, so the operator stays: ${names}. Their conditions say why.`
      : undefined
  })
}

async function deleteCrd(crd: Crd, type: TypeName, site: Site): Promise<void> {
  const present = await site.objects.find(referenceTo(crd))
  if (!isOurs(present, site)) return
  const [other] = await site.objects.list(type)
  if (!other) await site.objects.delete(present)
  site.say(
    other ? `Kept ${describe(crd)}, since ${describe(other)} is not this operator's` : `Deleted ${describe(crd)}`,
  )
}

/** Resources of a kind that the project does not define, such as Secrets, are never deleted. */
export async function undeploy(project: Project, site: Site): Promise<void> {
  const [{ watches }, crds] = [project, await crdsOf(project)]
  const { objects, name, namespace } = site
  const own = watches.flatMap((watch) => crds.filter((crd) => defines(crd, watch)).map((crd) => ({ watch, crd })))
  const operator = await objects.find({ apiVersion: 'apps/v1', kind: 'Deployment', name, namespace })
  refuseUnsafeChange(operator)
  if (isOurs(operator, site))
    await deleteResources(
      own.map(({ watch }) => watch),
      watchedBy(operator),
      site,
    )
  else site.say(`There is no operator ${name} in the namespace ${namespace}, so no resource is deleted`)
  await pruneParts(site, [])
  for (const { crd, watch } of own) await deleteCrd(crd, watch, site)
  const home = await objects.find(referenceTo(namespaceOf(site)))
  if (!isOurs(home, site)) return
  const types = [
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
    { apiVersion: 'apps/v1', kind: 'Deployment' },
  ]
  const [lodger] = (await Promise.all(types.map((type) => objects.list({ ...type, namespace })))).flat()
  if (!lodger) await objects.delete(home)
  site.say(lodger ? `Kept ${describe(home)}, since it holds ${describe(lodger)}` : `Deleted ${describe(home)}`)
}
