import type { Change, LockFindings } from '../../client/index.ts'
import { plain } from '../../dsl/index.ts'
import type { Findings } from '../../engine/lock/survey.ts'
import type { Change as PlannedChange } from '../../engine/workflows/difference.ts'

export function changeView({ properties, ...change }: PlannedChange): Change {
  return {
    ...change,
    properties: properties.map(({ property, before, after, forcesReplacement }) => ({
      property,
      ...(before !== undefined && { before: plain(before) }),
      ...(after !== undefined && { after: plain(after) }),
      forces_replacement: forcesReplacement,
    })),
  }
}

export function findingsView({ moves = [], warnings = [] }: Partial<Findings>): LockFindings {
  return {
    moves: moves.map(({ name, locked, upstream, movedBy }) => ({ name, locked, upstream, moved_by: movedBy })),
    warnings,
  }
}
