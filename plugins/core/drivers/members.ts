import { type Member, onMachine } from '../../kit/bootstrap/index.ts'
import type { Shell } from '../../kit/ssh.ts'
import type { BuiltClusterSpec, DeploymentContext, Iaas } from '../../sdk/index.ts'
import { made } from '../resources.ts'
import type { Relations } from './related.ts'

export type MemberContext = DeploymentContext & Relations & { readonly iaas: Iaas }

export const machineKeysOf = ({ controlPlane, peers = [] }: BuiltClusterSpec): string[] => [controlPlane, ...peers]

/** A control plane's machines, less those that are surely gone. */
export async function membersOf(
  spec: BuiltClusterSpec,
  context: MemberContext,
): Promise<(Member & { pricePerHour: number })[]> {
  const rows = await Promise.all(machineKeysOf(spec).map((key) => context.resource(key)))
  const machines = rows
    .filter(({ phase }) => phase !== 'lost' && phase !== 'deleted')
    .map((row) => made(row, 'machine').state)
  const types = await context.iaas.catalog.machineTypes([...new Set(machines.map(({ type }) => type))], context.signal)
  return machines.map((machine) => {
    const ofType = types.filter(({ name }) => name === machine.type)
    const { architecture = 'amd64', pricePerHour = 0 } =
      ofType.find(({ zones }) => zones.includes(machine.zone)) ?? ofType[0] ?? {}
    return { ...machine, architecture, pricePerHour }
  })
}

/** Tries one after another, and fails as the last did. */
export async function onAnyMember<Result>(
  spec: BuiltClusterSpec,
  context: MemberContext,
  work: (shell: Shell, member: Member) => Promise<Result>,
): Promise<Result> {
  let fault: unknown = new Error("The control plane's machines are gone.")
  for (const member of await membersOf(spec, context)) {
    try {
      return await onMachine(member, context, (shell) => work(shell, member))
    } catch (error) {
      context.signal.throwIfAborted()
      fault = error
    }
  }
  throw fault
}
