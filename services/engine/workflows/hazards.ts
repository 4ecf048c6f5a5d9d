import type { ResourceRecord } from '../../store/index.ts'
import type { Deployment } from '../deployment.ts'
import { PROVIDER } from '../ledger/records.ts'
import { Refusal } from '../refusal.ts'
import type { Selection } from './selection.ts'

/** What a person has asked for, of the instances that a workflow is about to take down. */
export type Consent = {
  /** Those that they asked to remove, rather than to heal, scale or update. */
  named: Selection
  deleteVolumes: boolean
}

/** Refuses to take down what is protected, or would take data with it unasked. */
export function refuseHazards(
  deployment: Deployment,
  live: ResourceRecord[],
  doomed: Selection,
  consent: Consent,
): void {
  const isProtected = (id: string): boolean => {
    const instance = deployment.instance(id)
    const exists = instance.state !== 'uninitialized' && instance.state !== 'deleted'
    return exists && deployment.nodeOf(instance).properties.protect === true
  }
  const protectedIds = [...doomed].filter(isProtected)
  if (protectedIds.length > 0) {
    throw new Refusal(
      'illegal_action_error',
      `This would delete ${protectedIds.join(', ')}, which \`protect: true\` forbids. Nothing was changed. ` +
        'To delete it, first update the deployment with `protect: false`.',
    )
  }

  const going = live.filter((record) => doomed.has(record.owner))
  const unasked = going.filter((record) => !consent.named.has(record.owner))
  const cluster = unasked.find((record) => record.kind === 'cluster' && record.state !== null)
  if (cluster) {
    throw new Refusal(
      'illegal_action_error',
      `This would delete the control plane of ${cluster.owner}, and with it every object in the cluster. Nothing was ` +
        'changed. If that is what you want, uninstall the deployment and install it again.',
    )
  }

  if (consent.deleteVolumes) return
  const provided = going.some((record) => record.kind === 'cluster')
    ? live.filter(({ owner }) => owner === PROVIDER)
    : []
  refuseDisks([...provided, ...unasked])
}

/** Refuses if any of these resources is a disk that may hold data. */
export function refuseDisks(records: ResourceRecord[]): void {
  const disks = records
    .filter(({ kind, phase, adopted }) => kind === 'volume' && !adopted && phase !== 'lost' && phase !== 'deleting')
    .map(nameDisk)
  if (disks.length === 0) return
  throw new Refusal(
    'illegal_action_error',
    `This would delete ${disks.length === 1 ? 'a disk and all that it holds' : 'these disks and all that they hold'}:\n` +
      `${disks.map((disk) => `  ${disk}\n`).join('')}Nothing was changed. To go ahead, pass -p delete_volumes=true.`,
    { disks },
  )
}

function nameDisk({ name, subject, owner, spec, key }: ResourceRecord): string {
  const user = subject ? `claim ${subject.namespace}/${subject.name}` : owner
  const gibibytes = Number((Number(spec.sizeBytes) / 2 ** 30).toPrecision(3))
  return `${name} (${gibibytes} GiB, of ${user}, key ${key})`
}
