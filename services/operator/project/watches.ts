import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import type { TypeName } from '../../../plugins/kit/kubernetes/index.ts'
import { validate } from '../../../plugins/kit/validate.ts'
import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { isMapping, nearest, parseYaml, plain } from '../../dsl/index.ts'
import { readText } from '../../packages/index.ts'
import { parseDuration } from '../../provider/runtime/duration.ts'
import { messageOf } from '../../provider/runtime/errors.ts'
import { KindName, loadBlueprint, type OperatedBlueprint } from './blueprint.ts'
import { locatePlay, type PlaySource } from './plays.ts'

export type Environment = Record<string, string | undefined>

/** Milliseconds, from a duration such as `90s`. 0 is no period at all. */
export const Period = z
  .union([z.literal(0), z.string()], 'expected a duration such as 90s')
  .transform((text, check) => {
    const ms = text === 0 || text === '0' ? 0 : parseDuration(text.trim())
    if (ms === undefined) check.addIssue('expected a duration such as 90s or 1h30m')
    return ms ?? 0
  })

const variables = z.record(z.string(), z.json()).default({})
const TYPE = { ...KindName.shape, group: KindName.shape.group.default('') }
const PLAY = { playbook: z.string().optional(), role: z.string().optional(), vars: variables }

const Selector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(
      z.object({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(z.string()).optional(),
      }),
    )
    .optional(),
})

const Entry = z.object({
  ...TYPE,
  ...PLAY,
  blueprint: z.string().optional(),
  reconcilePeriod: Period.default(0),
  selector: Selector.default({}),
  manageStatus: z.boolean().default(true),
  watchDependentResources: z.boolean().default(true),
  watchClusterScopedResources: z.boolean().default(false),
  watchAnnotationsChanges: z.boolean().default(false),
  snakeCaseParameters: z.boolean().default(true),
  markUnsafe: z.boolean().default(true),
  blacklist: z.array(z.object(TYPE)).default([]),
  maxRunnerArtifacts: z.int().min(0).default(20),
  finalizer: z.object({ name: z.string().min(1), ...PLAY }).optional(),
})
type Entry = z.infer<typeof Entry>

type Common = TypeName & Pick<Entry, 'reconcilePeriod' | 'selector'>
export type BlueprintWatch = Common & { blueprint: OperatedBlueprint }
export type RoleWatch = Common &
  Omit<Entry, 'blueprint' | 'playbook' | 'role' | 'finalizer' | 'version'> & {
    source: PlaySource
    finalizer: { name: string; source: PlaySource; vars: JsonObject } | undefined
  }
export type Watch = BlueprintWatch | RoleWatch

/** `variables` are those that the file took from the environment. */
export type Project = { folder: string; file: string; watches: Watch[]; variables: string[]; warnings: string[] }

const FIELDS = Object.keys(Entry.shape)
const BLUEPRINT_FIELDS = [...Object.keys(TYPE), 'blueprint', 'reconcilePeriod', 'selector']

const apiVersionOf = ({ group, version }: { group: string; version: string }): string =>
  group ? `${group}/${version}` : version

/** As the Operator SDK reads them: a field's name may be in any letter case, and an empty field is one left out. */
function fieldsOf(written: Json): Json {
  if (!isMapping(written)) return written
  const known = (key: string): string => FIELDS.find((field) => field.toLowerCase() === key.toLowerCase()) ?? key
  const given = Object.entries(written).filter(([, value]) => value !== null)
  return Object.fromEntries(given.map(([key, value]) => [known(key), value]))
}

function warningsOf(fields: JsonObject): string[] {
  const used = fields.blueprint ? BLUEPRINT_FIELDS : FIELDS
  return Object.keys(fields)
    .filter((key) => !used.includes(key))
    .map((key) => {
      const match = nearest(key, used)
      return `'${key}' means nothing here, and is ignored.${match ? ` Did you mean '${match}'?` : ''}`
    })
}

async function watchOf(entry: Entry, folder: string, env: Environment): Promise<Watch> {
  const { blueprint, playbook, role, finalizer, version: _, ...settings } = entry
  const common = { ...settings, apiVersion: apiVersionOf(entry) }
  if (blueprint && (playbook ?? role)) throw new Error('It has a blueprint, so it can have no role or playbook.')
  if (blueprint) return { ...common, blueprint: await loadBlueprint(resolve(folder, blueprint)) }
  const source = await locatePlay(entry, folder, env)
  if (!source) throw new Error('Give it a role, a playbook or a blueprint.')
  return {
    ...common,
    source,
    finalizer: finalizer && { ...finalizer, source: (await locatePlay(finalizer, folder, env)) ?? source },
  }
}

async function watchOfBlueprint(file: string): Promise<BlueprintWatch> {
  const blueprint = await loadBlueprint(file)
  const { group, version, kind } = blueprint.settings
  if (!group || !version || !kind)
    throw new Error(`${file} names no kind. Give it a group, a version and a kind under metadata.operator.`)
  return { apiVersion: apiVersionOf({ group, version }), kind, reconcilePeriod: 0, selector: {}, blueprint }
}

/** Reads a watches file and all that it names. A blueprint that names its own kind may stand in for the file. */
export async function readProject(given: string, env: Environment): Promise<Project> {
  const file = resolve(given)
  const project: Project = { folder: dirname(file), file, watches: [], variables: [], warnings: [] }
  const written = await readText(file).catch((error: unknown) => {
    throw new Error(`Cannot read ${given}: ${messageOf(error)}. Name a watches file or a blueprint with --watches.`)
  })
  const text = written.replaceAll(/\$\{(\w+)\}/g, (whole, name: string) => {
    if (!Object.hasOwn(env, name)) return whole
    if (!project.variables.includes(name)) project.variables.push(name)
    return `${env[name]}`
  })
  const entries = plain(parseYaml({ name: given, text }))
  if (isMapping(entries) && entries.tosca_definitions_version)
    return { ...project, watches: [await watchOfBlueprint(given)] }
  if (!Array.isArray(entries) || entries.length === 0)
    throw new Error(`${given} must be a list of entries, each with a group, a version and a kind.`)
  for (const [at, fields] of entries.map(fieldsOf).entries()) {
    const place = `${given}, entry ${at + 1}`
    try {
      const watch = await watchOf(validate(Entry, fields, 'entry'), project.folder, env)
      if (project.watches.some(({ apiVersion, kind }) => apiVersion === watch.apiVersion && kind === watch.kind))
        throw new Error(`An earlier entry has ${watch.kind} in ${watch.apiVersion} already.`)
      project.watches.push(watch)
      project.warnings.push(...warningsOf(fields as JsonObject).map((warning) => `${place}: ${warning}`))
    } catch (error) {
      throw new Error(`${place}: ${messageOf(error)}`, { cause: error })
    }
  }
  return project
}
