import type { Change, LockFindings } from '../../client/index.ts'
import { type Output, type Style, show, table } from './output.ts'

const LOOKS: Record<Change['action'], { mark: string; style: Style }> = {
  create: { mark: '+', style: 'green' },
  update: { mark: '~', style: 'yellow' },
  replace: { mark: '±', style: 'red' },
  delete: { mark: '-', style: 'red' },
}

const valueOf = (value: unknown): string => JSON.stringify(value) ?? '(none)'

function propertyLine(
  { property, before, after, forces_replacement }: Change['properties'][number],
  isNew: boolean,
): string {
  const values = isNew ? valueOf(after) : `${valueOf(before)} → ${valueOf(after)}`
  return `      ${property}: ${values}${forces_replacement ? '  (forces replacement)' : ''}`
}

export function printChanges(out: Output, changes: Change[]): void {
  for (const { action, node, type, instance, properties, reason } of changes) {
    const { mark, style } = LOOKS[action]
    // An instance that is yet to be made gets its id only then.
    out.say(`${mark} ${action} ${action === 'create' ? node : instance} (${type})${reason ? `: ${reason}` : ''}`, style)
    for (const property of properties)
      out.say(propertyLine(property, action === 'create' && property.before === undefined))
  }
}

type Move = LockFindings['moves'][number]

/** An uploaded plugin is told by its version, and a digest by its start. */
function briefly(value: Move['locked']): string {
  return value === null ? '(none)' : show(Object(value).version ?? value).replace(/([\da-f]{12})[\da-f]{52}$/, '$1')
}

export function describeMoves(moves: Move[]): string {
  const rows = moves.map(({ name, locked, upstream }) => ({
    entry: name,
    locked: briefly(locked),
    upstream: briefly(upstream),
  }))
  return table(rows, ['entry', 'locked', 'upstream'])
}

export function printMoves(out: Output, moves: Move[]): void {
  for (const { name, locked, upstream } of moves)
    out.say(`~ lock ${name}: ${briefly(locked)} → ${briefly(upstream)}`, 'yellow')
}

export function summaryOf(changes: Change[], moves: Move[] = []): string {
  if (changes.length === 0) return moves.length > 0 ? 'Only the lock changes.' : 'No changes.'
  const counts = Object.keys(LOOKS).map(
    (action) => `${changes.filter((change) => change.action === action).length} to ${action}`,
  )
  return `Plan: ${counts.join(', ')}.`
}
