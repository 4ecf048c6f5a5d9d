import type { MachineOrder, Offering, Resource } from '../../plugins/sdk/index.ts'

type Kind = Pick<MachineOrder, 'type' | 'zone' | 'spot'>

function isSameKind(one: Kind, other: Kind): boolean {
  return one.type === other.type && one.zone === other.zone && Boolean(one.spot) === Boolean(other.spot)
}

/** Whether the machine exists, or is about to. */
export function mayExist({ phase, state }: Resource<'machine'>): boolean {
  return phase === 'pending' || (state !== null && phase !== 'lost')
}

/** What a pool's machine costs an hour. */
export function costOf(machine: Resource<'machine'>, offerings: Offering[] = []): number {
  if (!mayExist(machine)) return 0
  const { spec } = machine
  return spec.pricePerHour ?? offerings.find((offering) => isSameKind(offering, spec))?.pricePerHour ?? 0
}

export const formatCost = (perHour: number): string => String(Number(perHour.toFixed(4)))
