import type { Json, KeptValues } from '../sdk/index.ts'

/** Changes a kept value, however many others are changing it. Returning the current value writes nothing. */
export async function changeKept<Value extends Json>(
  kept: KeptValues,
  name: string,
  change: (current: Value | undefined) => Value,
): Promise<Value> {
  for (;;) {
    const current = await kept.get<Value>(name)
    const next = change(current?.value)
    if (next === current?.value || (await kept.compareAndSet(name, current?.version ?? 0, next))) return next
  }
}
