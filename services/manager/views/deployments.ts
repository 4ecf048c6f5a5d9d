import type { Deployment } from '../../client/index.ts'
import type { Plan } from '../../dsl/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { type DeploymentRecord, deployments } from '../../store/index.ts'
import { iso } from '../times.ts'
import { contentOf, plainly } from './blueprints.ts'
import { labelViews } from './labels.ts'
import { ownership } from './ownership.ts'

type Outline = Pick<Plan, 'inputs' | 'outputs' | 'capabilities' | 'scalingGroups'>

const OUTCOMES: Record<string, Deployment['latest_execution_status']> = {
  terminated: 'completed',
  failed: 'failed',
  cancelled: 'cancelled',
}

export async function deploymentView(engine: Engine, record: DeploymentRecord): Promise<Deployment | undefined> {
  const standing = await deployments.standing<Outline>(engine.store.sql, record.uid)
  const content = await contentOf(engine, record.blueprint)
  if (!standing || !content) return undefined
  const { outline, isInstalled, latestStatus } = standing
  const outcome = latestStatus === null ? null : (OUTCOMES[latestStatus] ?? 'in_progress')
  const isGood = isInstalled && outcome !== 'failed'
  const scalingGroups = Object.entries(outline.scalingGroups).map(([name, { members, scaling }]) => [
    name,
    {
      members,
      properties: { default_instances: scaling.default, min_instances: scaling.min, max_instances: scaling.max },
    },
  ])
  return {
    id: record.id,
    display_name: record.displayName,
    blueprint_id: record.blueprintId,
    description: record.description,
    inputs: plainly(outline.inputs),
    outputs: outline.outputs,
    capabilities: outline.capabilities,
    workflows: content.workflows,
    groups: content.groups,
    scaling_groups: Object.fromEntries(scalingGroups),
    labels: await labelViews(engine, record.uid),
    installation_status: isInstalled ? 'active' : 'inactive',
    deployment_status: outcome === 'in_progress' ? outcome : isGood ? 'good' : 'requires_attention',
    latest_execution: standing.latestExecution,
    latest_execution_status: outcome,
    site_name: null,
    created_at: iso(record.createdAt),
    updated_at: iso(record.updatedAt),
    ...ownership(record),
  }
}
