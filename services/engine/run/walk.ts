/**
 * Starts each task once all that it needs have passed, and resolves when none is left that can. It takes time in
 * proportion to the tasks and edges. `perform` says whether a task has passed. If it throws, no more start, and the
 * walk throws once the rest have ended.
 */
export function walk(
  tasks: readonly { needs: readonly number[] }[],
  perform: (position: number) => Promise<boolean>,
): Promise<void> {
  const waitingFor = tasks.map((task) => task.needs.length)
  const dependents = tasks.map((): number[] => [])
  tasks.forEach((task, position) => {
    for (const need of task.needs) dependents[need]?.push(position)
  })

  return new Promise((resolve, reject) => {
    const errors: unknown[] = []
    let running = 0

    const start = (position: number): void => {
      running++
      perform(position).then(
        (hasPassed) => end(hasPassed && errors.length === 0 ? (dependents[position] ?? []) : []),
        (error: unknown) => {
          errors.push(error)
          end([])
        },
      )
    }
    const end = (unblocked: number[]): void => {
      for (const position of unblocked) {
        waitingFor[position] = (waitingFor[position] ?? 0) - 1
        if (waitingFor[position] === 0) start(position)
      }
      if (--running > 0) return
      if (errors.length > 0) reject(errors[0])
      else resolve()
    }

    // The walk itself counts as running until every first task has started.
    running++
    tasks.forEach((task, position) => {
      if (task.needs.length === 0) start(position)
    })
    end([])
  })
}
