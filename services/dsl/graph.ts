/**
 * Orders names so that each follows those it depends on. The edge that closes a cycle is ignored, and the cycle
 * is passed on as its path, such as `[a, b, a]`. It does not recurse: a chain may be as long as the blueprint.
 */
export function dependenciesFirst(
  names: Iterable<string>,
  dependenciesOf: (name: string) => readonly string[],
  onCycle: (path: string[]) => void = () => {},
): string[] {
  const done = new Set<string>()
  const open = new Map<string, number>()
  const stack: { name: string; pending: Iterator<string> }[] = []
  const enter = (name: string): void => {
    if (done.has(name)) return
    const position = open.get(name)
    if (position !== undefined) return onCycle([...stack.slice(position).map((step) => step.name), name])
    open.set(name, stack.length)
    stack.push({ name, pending: dependenciesOf(name).values() })
  }
  for (const root of names) {
    enter(root)
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.pending.next()
      if (next.done) {
        stack.pop()
        open.delete(top.name)
        done.add(top.name)
      } else enter(next.value)
    }
  }
  return [...done]
}

export function showPath(path: readonly string[]): string {
  return path.join(' -> ')
}
