import type { Client, PluginResolution } from '../../client/index.ts'
import type { Abilities, Blueprint, Fate } from '../../dsl/index.ts'
import { type Offline, OFFLINE_FLAGS, readOffline } from '../offline.ts'
import type { Session } from '../session.ts'
import type { Spec } from '../spec.ts'
import { table } from '../terminal/output.ts'

type Verdict = { node: string | null; operation: string; will_run: boolean; is_skipped: boolean; how: string }

const NO_MANAGER = ' (no manager was reached to ask whether it has been)'

/** Asks a manager about uploaded plugins if one is there, and starts none. */
class Uploads {
  readonly #session: Session
  readonly #imported = new Map<string, PluginResolution>()
  #client: Promise<Client | undefined> | undefined

  constructor(session: Session) {
    this.#session = session
  }

  async definition(name: string, versions: string | undefined): Promise<string | undefined> {
    const found = await (await this.#manager())?.plugins.resolve(name, versions)
    if (found) this.#imported.set(name, found)
    return found?.definition
  }

  async fault(name: string, version: string | undefined, advice: string): Promise<string | undefined> {
    const client = await this.#manager()
    const found = [this.#imported.get(name), await client?.plugins.resolve(name, version)]
    return found.some((one) => one?.is_runnable) ? undefined : advice + (client ? '' : NO_MANAGER)
  }

  #manager(): Promise<Client | undefined> {
    const reach = async (): Promise<Client> => {
      const client = await this.#session.reconnect()
      return client.plugins.builtIn().then(() => client)
    }
    return (this.#client ??= reach().catch(() => undefined))
  }
}

function howOf(fate: Fate): string {
  if (fate.kind === 'wagon') return `runs in the wagon of ${fate.declaration.packageName}`
  if (fate.kind !== 'built-in') return fate.reason
  return fate.isOnHost ? 'runs on its host, over SSH' : 'runs on the manager'
}

async function verdictsOn(blueprint: Blueprint, uploads: Uploads): Promise<Verdict[]> {
  const [dsl, { plugins }] = await Promise.all([import('../../dsl/index.ts'), import('../wiring/plugins.ts')])
  const faults = new Map<string, Promise<string | undefined>>()
  const abilities: Abilities = {
    isBuiltIn: async (plugin, task) =>
      plugin === 'core' || Object.hasOwn((await plugins.load(plugin))?.operations ?? {}, task),
    wagonFault(name, version) {
      const advice = dsl.uploadAdvice(name, version)
      if (!faults.has(advice)) faults.set(advice, uploads.fault(name, version, advice))
      return Promise.resolve(faults.get(advice))
    },
  }
  const verdicts: Verdict[] = []
  for (const mapped of dsl.mappedIn(dsl.nodesOf(blueprint))) {
    // Every host has these, and no workflow runs them.
    if (mapped.name.startsWith('cloudify.interfaces.cloudify_agent.')) continue
    const fate = await dsl.fateOf(mapped, dsl.declarationOf(blueprint, mapped.operation), abilities)
    const [node, operation] = [mapped.node.id, dsl.shortName(mapped.name)]
    verdicts.push({
      node,
      operation,
      will_run: !('reason' in fate),
      is_skipped: fate.kind === 'skipped',
      how: howOf(fate),
    })
  }
  for (const [name, workflow] of Object.entries(blueprint.workflows)) {
    const how = `is mapped to ${workflow.mapping}, and Slipway runs only its built-in workflows`
    if (!dsl.isBuiltInWorkflow(workflow))
      verdicts.push({ node: null, operation: `workflow ${name}`, will_run: false, is_skipped: false, how })
  }
  return verdicts
}

/** One row for a node's operations that fare alike. */
function rowsOf(verdicts: Verdict[]): { node: string | null; operations: string; verdict: string }[] {
  const rows = new Map<string, ReturnType<typeof rowsOf>[number] & { names: Set<string> }>()
  for (const { node, operation, how, will_run, is_skipped } of verdicts) {
    const verdict = will_run || is_skipped ? how : `WILL NOT RUN: it ${how}`
    const names = (rows.get(`${node} ${how}`)?.names ?? new Set<string>()).add(operation)
    rows.set(`${node} ${how}`, { node, names, operations: [...names].join(', '), verdict })
  }
  return [...rows.values()]
}

export const validate: Spec<Offline> = {
  usage: 'validate <path>',
  summary: 'Check a blueprint, and say of each operation whether it will run. It needs no manager',
  flags: OFFLINE_FLAGS,
  examples: ['blueprints validate slipway:hello', 'blueprints validate app.zip -n aws.yaml --import-map imports.json'],
  async run(given, session) {
    const uploads = new Uploads(session)
    const { mainFile, warnings, blueprint } = await readOffline(session, given, (name, versions) =>
      uploads.definition(name, versions),
    )
    const operations = await verdictsOn(blueprint, uploads)
    const unable = operations.filter(({ will_run, is_skipped }) => !will_run && !is_skipped).length
    if (operations.length > 0) session.out.say(`${table(rowsOf(operations), ['node', 'verdict', 'operations'])}\n`)
    session.out.result(
      { valid: true, main_file_name: mainFile, warnings, operations },
      `${mainFile} is valid.${unable > 0 ? ` ${unable} of its operations and workflows will not run.` : ''}`,
    )
  },
}
