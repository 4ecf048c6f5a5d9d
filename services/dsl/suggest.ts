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
export function distance(a: string, b: string, most: number): number {
  const from = (i: number, j: number, left: number): number => {
    if (Math.abs(a.length - i - (b.length - j)) > left) return Infinity
    while (i < a.length && a[i] === b[j]) {
      i++
      j++
    }
    if (i === a.length || j === b.length) return a.length - i + (b.length - j)
    if (left === 0) return Infinity
    const swapped = a[i] === b[j + 1] && a[i + 1] === b[j] ? from(i + 2, j + 2, left - 1) : Infinity
    return 1 + Math.min(swapped, from(i + 1, j + 1, left - 1), from(i + 1, j, left - 1), from(i, j + 1, left - 1))
  }
  return from(0, 0, most)
}
