const MOST_LISTED = 12
const LONGEST_NAME = 200

/** A hint for a name that is not among the known ones: the nearest, or all of them if they are few. */
export function suggest(name: string, known: Iterable<string>): string | undefined {
  const candidates = [...known]
  const match = nearest(name, candidates)
  if (match !== undefined) return `did you mean '${match}'?`
  if (candidates.length === 0 || candidates.length > MOST_LISTED) return undefined
  return `choose from ${candidates.join(', ')}`
}

export function nearest(name: string, candidates: readonly string[]): string | undefined {
  if (name.length > LONGEST_NAME) return undefined
  const wanted = name.toLowerCase()
  let best: string | undefined
  let allowed = Math.min(3, Math.ceil(name.length / 3))
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.toLowerCase(), allowed)
    if (edits > allowed) continue
    best = candidate
    allowed = edits - 1
  }
  // A type without its prefix, or a name without its namespace.
  return best ?? candidates.find((other) => other.endsWith(`.${name}`) || other.endsWith(`--${name}`))
}

/** Insertions, deletions, changes and swaps from one word to the other. Gives up past `most`, to stay linear. */
function distance(a: string, b: string, most: number): number {
  if (Math.abs(a.length - b.length) > most) return Infinity
  let same = 0
  while (same < a.length && a[same] === b[same]) same++
  const [x, y] = [a.slice(same), b.slice(same)]
  if (x === '' || y === '') return x.length + y.length
  if (most === 0) return Infinity
  const swapped = x[0] === y[1] && x[1] === y[0] ? distance(x.slice(2), y.slice(2), most - 1) : Infinity
  const changed = distance(x.slice(1), y.slice(1), most - 1)
  return 1 + Math.min(swapped, changed, distance(x.slice(1), y, most - 1), distance(x, y.slice(1), most - 1))
}
