/** As `Promise.all`, but when it throws, none of the calls is still under way. */
export async function together<const Calls extends readonly unknown[]>(
  calls: Calls,
): Promise<{ -readonly [Index in keyof Calls]: Awaited<Calls[Index]> }> {
  await Promise.allSettled(calls)
  return Promise.all(calls)
}

/** As `together` for each item, with only so many under way at once. After a failure, no more are started. */
export async function inLanes<Item, Result>(
  lanes: number,
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = []
  const waiting = [...items.entries()]
  const lane = async (): Promise<void> => {
    try {
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        const [at, item] = next
        results[at] = await work(item)
      }
    } finally {
      waiting.length = 0
    }
  }
  await together(Array.from({ length: lanes }, lane))
  return results
}
