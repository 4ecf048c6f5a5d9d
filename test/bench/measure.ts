// What benchmarks share to take their figures.

export type Scope = { teardown(step: () => unknown): void }

/** Gives `work` a place to leave its clean-up, as a test has. The last step is run first. */
export async function scoped<Result>(work: (scope: Scope) => Promise<Result>): Promise<Result> {
  const steps = []
  try {
    return await work({ teardown: (step) => steps.unshift(step) })
  } finally {
    for (const step of steps) await step()
  }
}

export async function secondsOf(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]
}

/** The median figure of each, taken in turns so that a busy moment falls on all alike. */
export async function inTurns(rounds: number, ...takes: (() => Promise<number>)[]): Promise<number[]> {
  const figures = takes.map(() => [])
  for (let round = 0; round < rounds; round++) for (const [at, take] of takes.entries()) figures[at].push(await take())
  return figures.map(median)
}
