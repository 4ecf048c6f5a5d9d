import { mainFileParam, sourceOf, withArchive } from '../package-source.ts'
import { flag, type Spec } from '../spec.ts'
import { printChanges, summaryOf } from '../terminal/changes.ts'
import { uploading } from '../upload.ts'
import { readValues } from '../values.ts'
import { INSTALL_FLAGS, type InstallOptions } from './install.ts'

const CHANGES_FOUND = 2

export const command: Spec<InstallOptions & { detailedExitcode?: boolean }> = {
  usage: '<path>',
  flags: [
    ...INSTALL_FLAGS,
    flag('--detailed-exitcode', 'Exit with 2 if there are changes, 0 if none, and 1 on an error'),
  ],
  examples: ['plan slipway:hello -i name=you', 'plan kubernetes.tar.gz -n local.yaml -b kube --detailed-exitcode'],
  async run(given, session) {
    const { out } = session
    const source = await sourceOf(given.path, given)
    const params = {
      application_file_name: mainFileParam(source),
      deployment_id: given.deploymentId ?? source.id,
      inputs: await readValues(given.inputs),
    }
    const client = await session.client()
    const plan = await withArchive(session, source, (file) =>
      uploading(session, file, (upload) => client.plan(params, upload, session.interrupted)),
    )
    for (const warning of plan.warnings) out.notice(warning)
    printChanges(out, plan.changes)
    if (plan.cost_per_hour) out.say(plan.cost_per_hour.description)
    out.result(plan, summaryOf(plan.changes))
    return given.detailedExitcode && plan.changes.length > 0 ? CHANGES_FOUND : 0
  },
}
