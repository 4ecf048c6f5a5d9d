// A node type whose every operation is recorded, and does whatever a test tells it to.
import { once, setMaxListeners } from 'node:events'
import type { Test } from 'tap'
import { type JsonObject, type OperationContext, type Plugin, PluginError } from '../../../plugins/sdk/index.ts'
import { link } from '../../simulation/blueprint.ts'
import { type Backing, openRig } from '../../support/rig.ts'

type Behaviour = (inputs: JsonObject, context: OperationContext) => unknown

export const LIFECYCLE = ['create', 'configure', 'start', 'stop', 'delete']

const mapped = (names: string[], options = {}) =>
  Object.fromEntries(
    names.map((name) => [name, { implementation: 'probe.run', inputs: { name }, retry_interval: 0, ...options }]),
  )

type NodeOptions = {
  operations?: string[]
  options?: object
  needs?: string[]
  within?: string
  linked?: string[]
  properties?: object
}

export function probeNode({
  operations = LIFECYCLE,
  options,
  needs = [],
  within,
  linked = [],
  properties = {},
}: NodeOptions = {}) {
  const ends = mapped(['preconfigure', 'postconfigure', 'establish', 'unlink'])
  const isCheck = (name: string) => name === 'check_status'
  return {
    type: 'probe',
    properties,
    interfaces: {
      'cloudify.interfaces.lifecycle': mapped(
        operations.filter((name) => !isCheck(name)),
        options,
      ),
      'cloudify.interfaces.validation': mapped(operations.filter(isCheck), options),
    },
    relationships: [
      ...(within ? [link('contained_in', within)] : []),
      ...needs.map((target) => link('depends_on', target)),
      ...linked.map((target) => ({
        ...link('connected_to', target),
        source_interfaces: { 'cloudify.interfaces.relationship_lifecycle': ends },
      })),
    ],
  }
}

export const probeBlueprint = (nodes: object, rest = {}) => ({
  plugins: { probe: { executor: 'central_deployment_agent', install: false } },
  node_types: {
    probe: { derived_from: 'cloudify.nodes.Root', properties: { size: { default: 1 }, protect: { default: false } } },
  },
  node_templates: nodes,
  ...rest,
})

export const refuse = () => {
  throw new PluginError('invalid', 'It will not.')
}

/** Holds an operation until it is opened or aborted. */
export function gate() {
  const [arrival, opening] = [new AbortController(), new AbortController()]
  setMaxListeners(0, opening.signal)
  return {
    reached: once(arrival.signal, 'abort'),
    open: () => opening.abort(),
    hold: async (_inputs: JsonObject, { signal }: OperationContext) => {
      arrival.abort()
      if (!opening.signal.aborted) await once(opening.signal, 'abort', { signal })
    },
  }
}

export async function probeRig(t: Test, backing: Backing, settings = {}) {
  const probes = new Map<string, { calls: string[]; behaviours: Map<string, Behaviour> }>()
  const plugin: Plugin = {
    operations: {
      run: {
        async run(inputs, context) {
          const { calls, behaviours } = probes.get(context.deploymentId)
          const call = `${inputs.name as string} ${context.instance.node.id}`
          calls.push(call)
          return (await behaviours.get(call)?.(inputs, context)) as null
        },
      },
    },
  }
  const rig = await openRig(backing, { probe: plugin }, settings)
  t.teardown(() => rig.close())

  async function deploy(nodes: object, rest = {}, given = {}) {
    const deployment = await rig.deploy(probeBlueprint(nodes, rest), given)
    const probe = { calls: [], behaviours: new Map<string, Behaviour>() }
    probes.set(deployment.id, probe)
    return {
      ...deployment,
      /** `call` is such as `create web`. With no behaviour, it succeeds again. */
      when: (call: string, behaviour?: Behaviour) => void probe.behaviours.set(call, behaviour),
      /** The calls since it was last asked. */
      calls: (): string[] => probe.calls.splice(0),
    }
  }
  return { ...rig, deploy }
}
