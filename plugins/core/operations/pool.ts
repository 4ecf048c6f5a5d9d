import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { ClusterApi } from '../../kit/bootstrap/index.ts'
import { operation } from '../../kit/operations.ts'
import { type Bounds, type OperationContext, PluginError, type Resource } from '../../sdk/index.ts'
import { installed, labelOf, lockedImage, networkOf, operationsOf, ownResource, targetOf } from './node.ts'
import { refuseUnconnected } from './pod-network.ts'
import { replace } from './replacement.ts'
import { checkStatus, driftOf, findDrift, heal } from './resource.ts'
import { Bytes, Millicores } from './units.ts'

/** Leaves room for the suffix of its machines' names. */
const LONGEST_NAME = 40
const NODES_TIMEOUT_MS = 20 * 60_000
const LOOK_EVERY_MS = 100

const LabelName = z
  .string()
  .regex(/^([a-z0-9.-]{1,253}\/)?[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i, 'expected a Kubernetes label name')
const LabelValue = z.coerce.string().regex(/^([a-z0-9]([\w.-]{0,61}[a-z0-9])?)?$/i, 'expected a Kubernetes label value')
const Effect = z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])

const Count = z.int().min(0).max(10_000)
const Spare = z.union(
  [
    Count.transform((count) => ({ count })),
    z
      .strictObject({ pods: Count.default(1), cpu: Millicores.default(0), memory: Bytes.default(0) })
      .transform(({ pods, cpu, memory }) => ({ count: pods, size: { cpuMillis: cpu, memoryBytes: memory } })),
  ],
  'expected a number of machines, or room such as { pods: 2, cpu: 500m, memory: 1Gi }',
)
const CapacityType = z
  .string()
  .transform((text) => text.trim().toLowerCase().replace('_', '-'))
  .pipe(z.enum(['on-demand', 'spot']))
export const CapacityTypes = z.array(CapacityType).min(1).default(['on-demand'])

// A deployment keeps the node types that it was installed with, so a property that came later may be absent.
const Properties = z
  .object({
    min: z.int().min(0),
    max: z.int().min(0),
    machine_types: z.array(z.string()).min(1),
    image: z.string(),
    zones: z.array(z.string()),
    labels: z.record(LabelName, LabelValue),
    taints: z.array(z.strictObject({ key: LabelName, value: LabelValue.optional(), effect: Effect })),
    capacity_types: CapacityTypes,
    weight: z.int().default(0),
    spare: Spare.default({ count: 0 }),
    pull_identity: z.string().trim().min(1).optional(),
  })
  .refine(({ min, max }) => min <= max, { path: ['min'], error: 'it is above max' })

const NodeList = z.object({
  items: z.array(
    z.object({
      status: z.object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]) }),
    }),
  ),
})

const lifecycle = operationsOf({
  kind: 'pool',
  properties: Properties,
  name: ({ instance }) => labelOf(instance.node.id, LONGEST_NAME) || labelOf(instance.id),
  async spec({ min, max, machine_types, capacity_types, image, pull_identity, ...rest }, context) {
    const [cluster, network] = [await targetOf('cluster', context), await networkOf(context)]
    await refuseUnconnected(network, cluster, context)
    return {
      ...rest,
      ...(pull_identity && { identity: pull_identity }),
      ...(await boundsInForce({ min, max }, context)),
      cluster: cluster.key,
      machineTypes: [...new Set(machine_types)],
      capacityTypes: [...new Set(capacity_types)],
      image: await lockedImage(image, network, context),
    }
  },
  attributes: () => ({}),
})

/** What `clusters scale` set stands, unless the blueprint's own bounds have changed since. */
async function boundsInForce(declared: Bounds, context: OperationContext): Promise<Bounds & { declared?: Bounds }> {
  const spec = (await ownResource('pool', context))?.spec
  return spec && isDeepStrictEqual(spec.declared, declared) ? { min: spec.min, max: spec.max, declared } : declared
}

async function machinesOf(context: OperationContext): Promise<Resource[]> {
  return context.ledger.list({ parent: (await installed('pool', context)).key })
}

/** The provider gives a Node its pool's label when it initialises it. */
async function countReadyNodes(api: ClusterApi, pool: string): Promise<number> {
  const { items } = NodeList.parse(JSON.parse(await api.get(`/api/v1/nodes?labelSelector=slipway.io/pool%3D${pool}`)))
  return items.filter(({ status }) =>
    status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
  ).length
}

/** Tells how the provider is getting on, until the pool has its least number of nodes. */
async function awaitNodes(context: OperationContext): Promise<void> {
  const { name, spec } = await installed('pool', context)
  const deadline = Date.now() + NODES_TIMEOUT_MS
  const told = new Set<string>()
  const tell = (level: 'info' | 'warning', message: string): void => {
    if (!told.has(message)) context.log(level, message)
    told.add(message)
  }
  await ClusterApi.use(context, async (api) => {
    for (let looks = 1; ; looks++) {
      const ready = await countReadyNodes(api, name)
      tell('info', `${ready} of ${spec.min} nodes are ready`)
      if (ready >= spec.min) return
      for (const machine of await machinesOf(context)) {
        if (machine.failure) tell('warning', `The machine ${machine.name}: ${machine.failure.message}`)
      }
      if (Date.now() > deadline) {
        throw new PluginError(
          'invalid',
          `Only ${ready} of ${spec.min} nodes became ready. \`kubectl get events -A\` may say why.`,
        )
      }
      await sleep(LOOK_EVERY_MS * Math.ceil(looks / 100), undefined, { signal: context.signal })
    }
  })
}

const settled = async (context: OperationContext): Promise<Resource[]> =>
  (await machinesOf(context)).filter(({ phase }) => phase === 'ready')

export const pool = {
  ...lifecycle,
  await_nodes: operation(awaitNodes),
  replace,
  check_status: operation(async (context) => {
    await checkStatus(context)
    const faults = await findDrift(await settled(context), context)
    if (faults.length > 0) throw new PluginError('invalid', faults.join(' '))
  }),
  /** Starts the machines that have stopped. The provider replaces those that are gone. */
  heal: operation(async (context) => {
    await heal(context)
    const ailing = (await settled(context)).filter((machine) => driftOf(machine).length > 0)
    await Promise.all(ailing.map(({ key }) => context.ledger.converge(key)))
  }),
}
