import type { Execution, NewExecution } from '../client/index.ts'
import { FOLLOW_FLAGS, type Following } from './follow.ts'
import type { Session } from './session.ts'
import { type Flag, flag } from './spec.ts'

export type WorkflowOptions = Following & { parameters: string[]; allowCustomParameters?: boolean; force?: boolean }

export const WORKFLOW_FLAGS: Flag[] = [
  flag('-p, --parameters <parameters>', "The workflow's parameters, written as inputs are", { repeats: true }),
  flag('--allow-custom-parameters', 'Allow parameters that the workflow does not declare'),
  flag('-f, --force', 'Start although another execution of the deployment runs'),
  ...FOLLOW_FLAGS,
]

/** Starts a workflow with the command's flags. */
export async function startWorkflow(
  session: Session,
  given: WorkflowOptions,
  request: NewExecution,
): Promise<Execution> {
  const { executions } = await session.client()
  return executions.start({ force: given.force, allow_custom_parameters: given.allowCustomParameters, ...request })
}

/** Resumes an execution. Returns the number of its next event, from which to follow it. */
export async function resumeWorkflow(
  session: Session,
  id: string,
  action: 'resume' | 'force-resume',
): Promise<{ execution: Execution; firstEvent: number }> {
  const { executions, events } = await session.client()
  const firstEvent = (await events.list({ execution_id: id, _size: 0 })).metadata.pagination.total
  return { firstEvent, execution: await executions.act(id, action) }
}
