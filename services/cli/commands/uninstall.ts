import type { Resource } from '../../../plugins/sdk/index.ts'
import { ownerOf } from '../../client/describe.ts'
import { unless } from '../../client/index.ts'
import { withConsent } from '../consent.ts'
import { followToSuccess } from '../follow.ts'
import { dropUnused, firstRevisionOf } from '../revisions.ts'
import { flag, type Spec } from '../spec.ts'
import { table } from '../terminal/output.ts'
import { readValues } from '../values.ts'
import { startWorkflow, WORKFLOW_FLAGS, type WorkflowOptions } from '../workflow.ts'

function describeRetained(retained: Resource[]): string {
  const rows = (retained as Resource<'volume' | 'snapshot'>[]).map((one) => ({
    ...one,
    of: ownerOf(one),
    id: one.state?.id,
  }))
  return `These were under Retain, and stay in their cloud:\n${table(rows, ['kind', 'of', 'cloud', 'id'])}`
}

export const command: Spec<WorkflowOptions & { deployment: string; workflowId?: string }> = {
  usage: '<deployment>',
  flags: [flag('-w, --workflow-id <name>', 'The workflow to run in place of uninstall'), ...WORKFLOW_FLAGS],
  examples: ['uninstall hello', 'uninstall kube -p delete_volumes=true'],
  async run(given, session) {
    const parameters = await readValues(given.parameters)
    const { id } = await withConsent((consent) =>
      startWorkflow(session, given, {
        deployment_id: given.deployment,
        workflow_id: given.workflowId ?? 'uninstall',
        parameters: { ...parameters, ...consent },
      }),
    )
    const execution = await followToSuccess(session, id, given)

    const client = await session.client()
    // An earlier release's manager lacks the route, and retains nothing.
    const retained = (await unless('not_found_error', client.resources.retained(given.deployment))) ?? []
    const { blueprint_id } = await client.deployments.delete(given.deployment)
    const deleted: string[] = []
    for (const blueprint of new Set([blueprint_id, firstRevisionOf(blueprint_id)])) {
      if (await dropUnused(client, blueprint)) deleted.push(blueprint)
    }
    const blueprints =
      deleted.length > 0 ? `, and blueprint ${deleted.join(', ')}` : `. Blueprint ${blueprint_id} is in use, and stays`
    session.out.result(
      { deployment_id: given.deployment, deleted_blueprints: deleted, retained, execution },
      `Deleted deployment ${given.deployment}${blueprints}.${retained.length > 0 ? `\n\n${describeRetained(retained)}` : ''}`,
    )
  },
}
