import type { Instance } from '@aws-sdk/client-ec2'
import { tolerate } from '../../kit/refusals.ts'
import { type Machine, type MachineSpec, type Owner, PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { insist, waitFor } from '../consistency.ts'
import { NOT_FOUND } from '../errors.ts'
import { checkUnchanged, type Driver, refuseToReplace } from '../resources.ts'
import { keyOf } from '../tags.ts'
import { canRun, exists, instancesOf, instancesUnder, lookUpInstance, stateOf } from './instances.ts'
import { launch } from './launch.ts'

export const machines: Driver<MachineSpec, Machine> = {
  async ensure(call, key, spec) {
    const present = (await instancesUnder(call, key)).find(canRun)
    if (present) checkUnchanged("A machine's zone", present.Placement?.AvailabilityZone, spec.zone)
    else refuseToReplace(key)
    const InstanceId = present?.InstanceId ?? (await launch(call, key, spec))
    const instance = present && stateOf(present) === 'running' ? present : await bringUp(call, key.owner, InstanceId)
    // Otherwise AWS drops the packets of its pods. A launch cannot ask for this.
    if (instance.SourceDestCheck !== false) {
      const forwarding = { InstanceId, SourceDestCheck: { Value: false } }
      await insist(call, NOT_FOUND, () => call.ec2.send('ModifyInstanceAttribute', forwarding))
    }
    return describe(call, instance)
  },

  async find(call, key) {
    const instance =
      key.cloudId === undefined
        ? (await instancesUnder(call, key)).find(exists)
        : await lookUpInstance(call, key.owner, key.cloudId)
    return instance && exists(instance) ? describe(call, instance) : undefined
  },

  async list(call, owner) {
    return (await instancesOf(call, owner)).filter(exists).map((instance) => describe(call, instance))
  },

  async remove(call, key) {
    const doomed = (await instancesUnder(call, key)).filter(exists)
    if (doomed.length === 0) return
    const InstanceIds = doomed.flatMap(({ InstanceId }) => InstanceId ?? [])
    await call.ec2.send('TerminateInstances', { InstanceIds })
    // Only then are its volumes free for another machine.
    await waitFor(call, `${InstanceIds.join(', ')} to end`, async () => !(await instancesUnder(call, key)).some(exists))
  },
}

function bringUp(call: Call, owner: Owner, id: string): Promise<Instance> {
  return waitFor(call, `${id} to run`, async () => {
    const instance = (await instancesOf(call, owner)).find(({ InstanceId }) => InstanceId === id)
    if (instance && !exists(instance)) throw whyEnded(instance)
    if (stateOf(instance) === 'stopped') {
      await tolerate(/^IncorrectInstanceState$/, call.ec2.send('StartInstances', { InstanceIds: [id] }))
    }
    return stateOf(instance) === 'running' && instance
  })
}

/** A launch that AWS has accepted can still fail. */
function whyEnded({ InstanceId, StateReason: { Code = '', Message = 'no reason given' } = {} }: Instance): PluginError {
  const message = `AWS ended ${InstanceId} before it ran (${Message}).`
  if (/Insufficient|SpotInstance/.test(Code)) return new PluginError('capacity', message)
  if (Code.endsWith('LimitExceeded')) return new PluginError('capacity', message, { shortage: 'quota' })
  if (/^Client\.(InternalError|InvalidKMSKey)/.test(Code)) {
    return new PluginError('denied', `${message} Check that the credential may use the key that encrypts its disk.`)
  }
  return new PluginError('transient', message)
}

function describe({ settings }: Call, instance: Instance): Machine {
  const { InstanceId: id = '', InstanceType: type = '', PrivateIpAddress = '', PublicIpAddress } = instance
  const zone = instance.Placement?.AvailabilityZone ?? ''
  return {
    key: keyOf(instance),
    id,
    providerId: `aws:///${zone}/${id}`,
    status: ['pending', 'running'].includes(stateOf(instance) ?? '') ? 'running' : 'stopped',
    type,
    zone,
    region: settings.region,
    privateAddress: PrivateIpAddress,
    ...(PublicIpAddress && { publicAddress: PublicIpAddress }),
  }
}
