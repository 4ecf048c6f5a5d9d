/** Works through the items, so many at a time. After a failure it starts no more, and throws once none is running. */
export async function inParallel<T>(items: T[], most: number, work: (item: T) => Promise<void>): Promise<void> {
  const waiting = items.toReversed()
  const lane = async (): Promise<void> => {
    try {
      for (let item = waiting.pop(); item !== undefined; item = waiting.pop()) await work(item)
    } finally {
      waiting.length = 0
    }
  }
  for (const outcome of await Promise.allSettled(Array.from({ length: Math.min(most, items.length) }, lane))) {
    if (outcome.status === 'rejected') throw outcome.reason
  }
}
