import { PluginError } from '../../sdk/index.ts'
import { formatFault } from '../../sdk/release.ts'
import { type AnyObject, nameOf, referenceTo } from './model.ts'

/** Refuses to change what a later release wrote, and to drop a version of a kind in which objects may be stored. */
export function refuseUnsafeChange(present: AnyObject | undefined, wanted?: AnyObject): void {
  if (!present) return
  const name = nameOf(referenceTo(present))
  const fault = formatFault(present.metadata.annotations)
  if (fault) throw new PluginError('invalid', `${name} ${fault}`)
  if (present.kind !== 'CustomResourceDefinition' || !wanted) return

  const kept = ((wanted.spec?.versions ?? []) as { name: string }[]).map((version) => version.name)
  const dropped = ((present.status?.storedVersions ?? []) as string[]).filter((version) => !kept.includes(version))
  if (dropped.length === 0) return
  const kind = present.metadata.name
  throw new PluginError(
    'invalid',
    `${kind} may have objects stored as ${dropped.join(', ')}, which its new definition drops. Nothing was changed. ` +
      'First apply a definition that has both versions and stores the new one. Then rewrite the objects with ' +
      `\`kubectl get ${kind} -A -o json | kubectl replace -f -\`, and take the old version out of its status.storedVersions.`,
  )
}
