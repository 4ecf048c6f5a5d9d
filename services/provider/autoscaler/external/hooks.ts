import type { Context } from '../../context.ts'
import { ACCELERATOR_LABEL } from '../../names.ts'
import type { Autoscaler } from '../index.ts'
import { describeKind } from '../snapshot.ts'
import { instanceOf, templateNodeOf } from './messages.ts'
import { type NodeGroup, NodeGroups, type NodeName } from './node-groups.ts'
import type { Hooks } from './server.ts'

type Id = { id: string }
type Resizing = Id & { delta: number }

const NOTHING = (): object => ({})

function describe({ template, minSize, maxSize }: NodeGroup): object {
  return { id: template.id, minSize, maxSize, debug: `${describeKind(template.offering)}, of pool ${template.pool}` }
}

export function hooksFor(context: Context, autoscaler: Autoscaler): Hooks {
  const groups = new NodeGroups(context, autoscaler)
  return {
    // The mirror follows the ledger by itself. While it cannot, Cluster Autoscaler is to sit its loop out.
    Refresh() {
      context.ledger.assertCurrent()
      return {}
    },
    Cleanup: NOTHING,
    GPULabel: () => ({ label: ACCELERATOR_LABEL }),
    GetAvailableGPUTypes: NOTHING,
    NodeGroups: () => ({ nodeGroups: groups.all().map(describe) }),
    NodeGroupForNode({ node }: { node: NodeName | null }) {
      const group = node && groups.of(node)
      return { nodeGroup: group ? describe(group) : { id: '' } }
    },
    NodeGroupTargetSize: ({ id }: Id) => ({ targetSize: groups.named(id).size }),
    NodeGroupIncreaseSize: ({ id, delta }: Resizing) => groups.increase(id, delta).then(NOTHING),
    NodeGroupDecreaseTargetSize: ({ id, delta }: Resizing) => groups.decrease(id, delta).then(NOTHING),
    NodeGroupDeleteNodes: ({ id, nodes }: Id & { nodes: NodeName[] }) => groups.delete(id, nodes).then(NOTHING),
    NodeGroupNodes: ({ id }: Id) => ({
      instances: groups.named(id).machines.map((machine) => instanceOf(machine, groups.isLeaving(machine))),
    }),
    NodeGroupTemplateNodeInfo: ({ id }: Id) => ({ nodeBytes: templateNodeOf(groups.named(id).template) }),
  }
}
