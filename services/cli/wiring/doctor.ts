import { BUILT_IN_PLUGINS } from '../../../plugins/index.ts'
import type { Requirement } from '../../../plugins/sdk/index.ts'
import type { Session } from '../session.ts'
import { CliError, flag, type Spec } from '../spec.ts'
import { plugins } from './plugins.ts'

type Finding = { plugin: string; name: string; ok: boolean; problem: string | null; fixable: boolean }

const messageOf = (error: unknown): string => Object(error).message

/** Nothing is installed for a plugin that has a problem which only the user can mend. */
async function examine(session: Session, plugin: string, fix: boolean): Promise<Finding[]> {
  const { out, interrupted } = session
  const host = plugins.host(plugin, (message) => out.say(`           ${message}`, 'dim'))
  const requirements = (await plugins.load(plugin))?.requirements?.(host) ?? []
  const check = (requirement: Requirement): Promise<string | undefined> =>
    requirement.check(interrupted).catch(messageOf)
  if (requirements.length > 0) out.say(plugin, 'bold')

  const findings: Finding[] = []
  for (const requirement of requirements) {
    const { name } = requirement
    let problem = await check(requirement)
    const isFixing = problem && fix && requirement.fix && findings.every((earlier) => earlier.ok || earlier.fixable)
    if (isFixing) {
      out.say(`  fixing   ${name}`)
      problem = await requirement.fix?.(interrupted).then(() => check(requirement), messageOf)
    }
    interrupted.throwIfAborted()
    out.say(problem ? `  missing  ${name}: ${problem}` : `  ok       ${name}`, problem ? 'red' : undefined)
    findings.push({ plugin, name, ok: !problem, problem: problem ?? null, fixable: requirement.fix !== undefined })
  }
  return findings
}

export const command: Spec<{ plugins: string[]; fix?: boolean }> = {
  usage: '[plugins...]',
  flags: [flag('--fix', 'Install what is missing')],
  examples: ['doctor', 'doctor --fix', 'doctor core'],
  async run(given, session) {
    const known = [...BUILT_IN_PLUGINS.keys()]
    const unknown = given.plugins.find((name) => !known.includes(name))
    if (unknown) throw new CliError(`There is no plugin '${unknown}'. There are: ${known.join(', ')}.`)
    const findings: Finding[] = []
    for (const name of given.plugins.length > 0 ? given.plugins : known)
      findings.push(...(await examine(session, name, given.fix ?? false)))

    const problems = findings.filter((finding) => !finding.ok)
    session.out.result(findings, problems.length === 0 ? '\nNothing is missing.' : undefined)
    if (problems.length === 0) return
    const affected = (fixable: boolean): string[] => [
      ...new Set(problems.filter((problem) => problem.fixable === fixable).map((problem) => problem.plugin)),
    ]
    const blocked = affected(false)
    const lacking = affected(true).filter((name) => !blocked.includes(name))
    const lines = [
      ...blocked.map(
        (name) => `The plugin \`${name}\` cannot run here. Only blueprints that use \`${name}\` are affected.`,
      ),
      ...lacking.map(
        (name) =>
          `The plugin \`${name}\` lacks something${given.fix ? '.' : ', which `slipway doctor --fix` installs.'}`,
      ),
      'The manager needs none of this, and neither does slipway:hello.',
    ]
    throw new CliError(lines.join('\n'))
  },
}
