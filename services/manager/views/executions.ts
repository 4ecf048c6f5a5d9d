import type { Execution } from '../../client/index.ts'
import { listings } from '../../store/index.ts'
import { iso } from '../times.ts'
import { ownership } from './ownership.ts'

export function executionView(row: listings.ListedExecution): Execution {
  const { id, status, error, startedAt, endedAt } = row
  return {
    id,
    workflow_id: row.workflow,
    deployment_id: row.deploymentId,
    blueprint_id: row.blueprintId,
    parameters: JSON.parse(row.parameters),
    status,
    status_display: status === 'terminated' ? 'completed' : status,
    error,
    is_dry_run: row.dryRun === 1,
    is_system_workflow: false,
    scheduled_for: null,
    created_at: iso(row.createdAt),
    started_at: startedAt === null ? null : iso(startedAt),
    ended_at: endedAt === null ? null : iso(endedAt),
    ...ownership(row),
  }
}
