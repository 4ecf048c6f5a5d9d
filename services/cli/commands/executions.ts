import type { Execution } from '../../client/index.ts'
import { callCommand } from '../call-command.ts'
import { withConsent } from '../consent.ts'
import { FOLLOW_FLAGS, type Following, followToSuccess } from '../follow.ts'
import { listCommand } from '../listing.ts'
import { flag, type Group, type Spec, tolerated } from '../spec.ts'
import { readValues } from '../values.ts'
import { resumeWorkflow, startWorkflow, WORKFLOW_FLAGS, type WorkflowOptions } from '../workflow.ts'

/** As cfy prints it: `completed`, where the API says `terminated`. */
const displayed = (execution: Execution): Execution => ({ ...execution, status: execution.status_display })

const finished = ({ workflow_id, deployment_id, is_dry_run }: Execution): string =>
  `Finished ${is_dry_run ? 'a dry run of ' : ''}${workflow_id} of ${deployment_id}.`

const start: Spec<
  WorkflowOptions & { workflow: string; deploymentId: string; dryRun?: boolean; queue?: boolean; schedule?: string }
> = {
  usage: 'start <workflow>',
  summary: 'Run a workflow, and follow it',
  flags: [
    flag('-d, --deployment-id <id>', 'The deployment', { required: true }),
    flag('--dry-run', 'Go through the tasks, and run none'),
    flag('--queue', 'If another execution of the deployment runs, leave this one to start after it'),
    ...WORKFLOW_FLAGS,
    tolerated('--schedule <time>'),
    tolerated('--wait-after-fail <seconds>'),
  ],
  examples: [
    'executions start install -d hello',
    'executions start scale -d app -p scalable_entity_name=web -p delta=2',
  ],
  async run(given, session) {
    const parameters = await readValues(given.parameters)
    const execution = await withConsent((consent) =>
      startWorkflow(session, given, {
        deployment_id: given.deploymentId,
        workflow_id: given.workflow,
        parameters: { ...parameters, ...consent },
        dry_run: given.dryRun,
        queue: given.queue,
        scheduled_time: given.schedule,
      }),
    )
    if (execution.status === 'queued') {
      return session.out.result(
        execution,
        `Execution ${execution.id} is queued. To follow it: ${session.command('events', 'list', execution.id, '--tail')}`,
      )
    }
    session.out.say(`Started execution ${execution.id}`)
    const ended = await followToSuccess(session, execution.id, given)
    session.out.result(displayed(ended), finished(ended))
  },
}

const resume: Spec<Following & { id: string; resetOperations?: boolean; wait: boolean }> = {
  usage: 'resume <id>',
  summary: 'Go on with a failed or cancelled execution from where it stopped, and follow it',
  flags: [
    flag('--reset-operations', 'Also repeat the operations that a crash cut short'),
    flag('--no-wait', 'Return at once'),
    ...FOLLOW_FLAGS,
  ],
  examples: ['executions resume EXECUTION', 'executions resume EXECUTION --reset-operations'],
  async run(given, session) {
    const action = given.resetOperations ? 'force-resume' : 'resume'
    const { execution, firstEvent } = await resumeWorkflow(session, given.id, action)
    if (!given.wait) return session.out.result(displayed(execution), `Resumed execution ${given.id}.`)
    const ended = await followToSuccess(session, given.id, { ...given, firstEvent })
    session.out.result(displayed(ended), finished(ended))
  },
}

export const commands: Group = [
  start,
  listCommand({
    summary: 'List executions',
    flags: [flag('-d, --deployment-id <id>', "Only this deployment's"), tolerated('--include-system-workflows')],
    examples: ['executions list -d hello'],
    sortBy: 'created_at',
    list: ({ executions }, query, { deploymentId }) => executions.list({ ...query, deployment_id: deploymentId }),
    row: displayed,
    columns: ['id', 'workflow_id', 'status', 'deployment_id', 'is_dry_run', 'created_at', 'ended_at', 'created_by'],
  }),
  callCommand({
    usage: 'get <id>',
    summary: 'Show an execution',
    examples: ['executions get EXECUTION'],
    call: async ({ executions }, { id }: { id: string }) => displayed(await executions.get(id)),
  }),
  callCommand({
    usage: 'cancel <id>',
    summary: 'Start no more tasks, and end once the running ones have',
    flags: [
      flag('-f, --force', 'End it without waiting for the running tasks'),
      flag('-k, --kill', 'Interrupt the running tasks'),
    ],
    examples: ['executions cancel EXECUTION', 'executions cancel EXECUTION --kill'],
    call: ({ executions }, { id, force, kill }: { id: string; force?: boolean; kill?: boolean }) =>
      executions.act(id, kill ? 'kill' : force ? 'force-cancel' : 'cancel'),
    text: ({ id, status }) => `Execution ${id} is ${status.replace('_', ' ')}.`,
  }),
  resume,
]
