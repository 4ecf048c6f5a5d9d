import { dependenciesFirst, showPath } from '../graph.ts'
import { LIMITS, overLimit } from '../limits.ts'
import type { Problems } from '../problems.ts'
import { suggest } from '../suggest.ts'
import type { Definition } from './merge.ts'

export interface Derived {
  /** From the root ancestor to the type itself. */
  hierarchy: string[]
  /** An ancestor is missing, which has been reported: what the type lacks proves nothing. */
  incomplete: boolean
}

interface Family<Written, Built> {
  /** Such as `node type`. */
  kind: string
  definitions: ReadonlyMap<string, Definition<Written>>
  /** The types, besides its parent, that must be built before this one. */
  uses?: (written: Written) => string[]
  build: (name: string, written: Written, parent: Built | undefined) => Built
}

/** Builds each type of a section after its ancestors. */
export function deriveTypes<Written extends { derived_from?: string }, Built>(
  { kind, definitions, uses, build }: Family<Written, Built>,
  problems: Problems,
): Map<string, Built & Derived> {
  const needs = (name: string): string[] => {
    const written = definitions.get(name)?.value
    const all = written ? [written.derived_from ?? [], uses?.(written) ?? []].flat() : []
    return all.filter((other) => definitions.has(other))
  }
  const order = dependenciesFirst(definitions.keys(), needs, (path) => {
    const site = definitions.get(path[0] ?? '')?.site
    problems.report('cycle', `these ${kind}s depend on each other: ${showPath(path)}`, site)
  })
  const types = new Map<string, Built & Derived>()
  for (const name of order) {
    const written = definitions.get(name)?.value
    if (!written) continue
    const parentName = written.derived_from
    const parent = parentName === undefined ? undefined : types.get(parentName)
    if (parentName !== undefined && !definitions.has(parentName)) {
      const message = `${kind} '${name}' derives from '${parentName}', which is not defined`
      problems.report('unknown-type', message, [written, 'derived_from'], suggestType(parentName, definitions.keys()))
    }
    const hierarchy = [...(parent?.hierarchy ?? []), name]
    if (hierarchy.length > LIMITS.depth) {
      throw overLimit(`${kind} '${name}' is past the limit of ${LIMITS.depth} ancestors`)
    }
    const incomplete = parent ? parent.incomplete : parentName !== undefined
    types.set(name, { ...build(name, written, parent), hierarchy, incomplete })
  }
  return types
}

/** The plugins that need no wagon have only some of their types without one, so an import alone may not be enough. */
const FROM_A_PLUGIN = "if it is a plugin's, import that plugin, and upload its wagon with `slipway plugins upload`"

export function suggestType(name: string, known: Iterable<string>): string | undefined {
  const names = [...known]
  const family = /^(?:cloudify|slipway)\./.exec(name)?.[0]
  if (family && !names.some((other) => other.startsWith(family))) return "add 'slipway/types.yaml' to the imports"
  return suggest(name, names) ?? (family === 'cloudify.' ? FROM_A_PLUGIN : undefined)
}
