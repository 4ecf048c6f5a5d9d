import type { Change } from '../../client/index.ts'
import type { Output, Style } from './output.ts'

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

export function summaryOf(changes: Change[]): string {
  if (changes.length === 0) return 'No changes.'
  const counts = Object.keys(LOOKS).map(
    (action) => `${changes.filter((change) => change.action === action).length} to ${action}`,
  )
  return `Plan: ${counts.join(', ')}.`
}
