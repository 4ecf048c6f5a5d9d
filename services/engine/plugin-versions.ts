const COMPARISONS: Record<string, (order: number) => boolean> = {
  '': (order) => order === 0,
  '=': (order) => order === 0,
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
}

/** 1.10 comes after 1.9, and 1.0 equals 1. */
function compare(left: string, right: string): number {
  const trimmed = (version: string): string => version.replace(/(\.0)+$/, '')
  return trimmed(left).localeCompare(trimmed(right), 'en', { numeric: true })
}

function satisfies(version: string, clause: string): boolean {
  const [, operator = '', bound = ''] = /^\s*([<>=!~]*)\s*(\S*)\s*$/.exec(clause) ?? []
  const isWithin = (prefix: string): boolean => `${version}.`.startsWith(prefix)
  if (operator === '~=') return compare(version, bound) >= 0 && isWithin(bound.replace(/[^.]*$/, ''))
  const order = bound.endsWith('.*') && isWithin(bound.slice(0, -1)) ? 0 : compare(version, bound)
  return COMPARISONS[operator]?.(order) ?? false
}

/** The newest that fits an import's versions, which are written as Python's are: `>=1.2,<2`. */
export function newestAmong<Plugin extends { version: string }>(
  candidates: Plugin[],
  versions: string | undefined,
): Plugin | undefined {
  return candidates
    .filter(({ version }) => !versions || versions.split(',').every((clause) => satisfies(version, clause)))
    .sort((a, b) => compare(a.version, b.version))
    .at(-1)
}
