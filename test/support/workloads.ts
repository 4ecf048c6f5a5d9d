// Seeded catalogues and workloads, for the autoscaler's tests and benchmark.
import { solve } from 'yalps'
import { offering } from './memory-ledger.ts'

export const ZONES = ['zone-a', 'zone-b', 'zone-c']
export const HOSTNAME = 'kubernetes.io/hostname'
export const ZONE = 'topology.kubernetes.io/zone'

export function dice(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b9) || 1
  const roll = () => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return (state >>> 0) / 2 ** 32
  }
  const between = (low: number, high: number) => low + Math.floor(roll() * (high - low + 1))
  return { roll, between, pick: <T>(choices: T[]) => choices[between(0, choices.length - 1)] }
}

export type Dice = ReturnType<typeof dice>

const SIZES = [2, 4, 8, 16, 32, 48, 64, 96]

/** Families of eight sizes, with 1 to 16 GiB a core. A family's prices are up to a third above the going rate. */
export function catalogue(types: number, { roll }: Dice) {
  return Array.from({ length: types / SIZES.length }, (_, family) => {
    const [gibPerCore, markup] = [[2, 4, 8, 2, 4, 8, 1, 16][family % 8], 1 + roll() / 3]
    return SIZES.flatMap((cores) => {
      const gib = cores * gibPerCore
      const allocatable = {
        cpuMillis: cores * 1000 - 100,
        memoryBytes: Math.floor((gib * 0.925 - 0.1) * 2 ** 30),
        pods: 110,
      }
      const pricePerHour = Number(((cores * 0.034 + gib * 0.0045) * markup).toFixed(4))
      return ZONES.map((zone) => offering(`f${family}-${cores}`, cores, { zone, allocatable, pricePerHour }))
    })
  }).flat()
}

const selecting = (app: string) => ({ labelSelector: { matchLabels: { app } } })
const required = (topologyKey: string, app: string) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, ...selecting(app) }],
})

export const apartFrom = (app: string, key = HOSTNAME) => ({ affinity: { podAntiAffinity: required(key, app) } })
export const beside = (app: string, key = HOSTNAME) => ({ affinity: { podAffinity: required(key, app) } })
export const spreadOver = (topologyKey: string, app: string, maxSkew = 1, more = {}) => ({
  topologySpreadConstraints: [{ topologyKey, maxSkew, whenUnsatisfiable: 'DoNotSchedule', ...selecting(app), ...more }],
})

export const asking = (requests: object, rest = {}) => ({
  name: 'main',
  image: 'slipway.local/busybox:1',
  resources: { requests },
  ...rest,
})

/**
 * Applications of uneven size, from 50m to 4 cores a pod and 0.5 to 16 GiB a core. With `ruled`, every fifth is spread
 * over zones, spread over hosts, or kept one to a host.
 */
export function applications(
  { pods, shapes, ruled }: { pods: number; shapes: number; ruled: boolean },
  { roll }: Dice,
) {
  const shares = Array.from({ length: shapes / 5 }, () => 0.2 + roll() ** 2)
  const total = 5 * shares.reduce((sum, share) => sum + share)
  const apps = Array.from({ length: shapes }, (_, index) => {
    const app = `app-${index}`
    const millis = Math.round(5 * 80 ** roll()) * 10
    const mib = Math.round((millis / 1000) * 512 * 32 ** roll())
    const rules = [spreadOver(ZONE, app), apartFrom(app), spreadOver(HOSTNAME, app, 2)]
    const spec = {
      containers: [asking({ cpu: `${millis}m`, memory: `${mib}Mi` })],
      ...(ruled && index % 5 === 0 && rules[(index / 5) % 3]),
    }
    return { app, spec, count: Math.floor((pods * shares[Math.floor(index / 5)]) / total) }
  })
  const short = pods - apps.reduce((sum, { count }) => sum + count, 0)
  for (const app of apps.slice(0, short)) app.count += 1
  return apps
}

export const costOf = (purchases) => purchases.reduce((sum, { template }) => sum + template.offering.pricePerHour, 0)

/** The least that the pods' total requests could cost, if machines came in fractions and pods could be split at will. */
export function lowerBound(offerings, pods, daemons = { cpu: 0, memory: 0, pods: 0 }) {
  const scaled = ({ cpu, memory, pods }) => ({ cpu: cpu / 1000, memory: memory / 2 ** 30, pods })
  const total = (resource: string) => ({
    min: pods.reduce((sum, { shape }) => sum + scaled(shape.requests)[resource], 0),
  })
  const variables = offerings.map(({ type, allocatable: { cpuMillis, memoryBytes, pods }, pricePerHour }) => {
    const free = { cpu: cpuMillis - daemons.cpu, memory: memoryBytes - daemons.memory, pods: pods - daemons.pods }
    return [type, { ...scaled(free), pricePerHour }]
  })
  const constraints = { cpu: total('cpu'), memory: total('memory'), pods: total('pods') }
  return solve({ direction: 'minimize', objective: 'pricePerHour', constraints, variables: new Map(variables) }).result
}
