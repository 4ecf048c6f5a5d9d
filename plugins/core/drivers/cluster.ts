import {
  buildControlPlane,
  type ControlPlane,
  forgetCluster,
  holdsCluster,
  onMachine,
  resetControlPlane,
} from '../../kit/bootstrap/index.ts'
import type { DriverContext, Machine, Resource, ResourceDriver } from '../../sdk/index.ts'
import { ensureAutoscalerKeys } from './autoscaler-keys.ts'
import { readManifests } from './manifests.ts'
import { cloudIdOf, type Relations, related } from './related.ts'

export async function controlPlaneOf(context: Relations, { key, spec }: Resource<'cluster'>): Promise<ControlPlane> {
  return { key, spec, machine: (await related(context, spec.controlPlane, 'machine')).state }
}

export const cluster: ResourceDriver<'cluster'> = {
  async ensure(resource, context) {
    const plane = await controlPlaneOf(context, resource)
    const [type] = await context.iaas.catalog.machineTypes([plane.machine.type], context.signal)
    const architecture = type?.architecture ?? 'amd64'
    const manifests = [await readManifests('provider'), await readManifests('storage')]
    const endpoint = await buildControlPlane({ ...plane, architecture }, manifests, context)
    await ensureAutoscalerKeys(plane, context)
    return { endpoint, pricePerHour: type?.pricePerHour ?? 0 }
  },

  async find(resource, context) {
    const machine = await lookUpMachine(resource, context)
    if (!machine) return undefined
    // A stopped machine keeps its disk.
    const isThere =
      machine.status === 'stopped' || (await onMachine(machine, context, (shell) => holdsCluster(shell, resource.key)))
    return isThere ? (resource.state ?? undefined) : undefined
  },

  async remove(resource, context) {
    const machine = await lookUpMachine(resource, context)
    // The machine usually goes next, so one that does not answer must not hold up the uninstall.
    if (machine?.status === 'running') {
      await resetControlPlane({ ...resource, machine }, context).catch((error: Error) => {
        context.signal.throwIfAborted()
        context.host.progress(`The control plane's data stays until its machine is deleted: ${error.message}`)
      })
    }
    await forgetCluster(context.kept)
  },
}

async function lookUpMachine(
  { spec }: Resource<'cluster'>,
  context: DriverContext<'cluster'>,
): Promise<Machine | undefined> {
  const cloudId = cloudIdOf(await context.resource(spec.controlPlane))
  if (cloudId === undefined) return undefined
  return context.iaas.machines.find({ id: spec.controlPlane, owner: context.key.owner, cloudId }, context.signal)
}
