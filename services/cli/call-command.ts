import type { Client } from '../client/index.ts'
import type { Spec } from './spec.ts'
import { outline } from './terminal/output.ts'

type OneCall<Given, Item> = Omit<Spec, 'run'> & {
  call: (client: Client, given: Given) => Promise<Item>
  /** Left out, every field is printed. */
  text?: (item: Item, given: Given) => string
}

/** A command that asks the manager for one thing, and prints the answer. */
export function callCommand<Given, Item extends object>({ call, text, ...spec }: OneCall<Given, Item>): Spec<Given> {
  return {
    ...spec,
    async run(given, session) {
      const item = await call(await session.client(), given)
      session.out.result(item, text ? text(item, given) : outline(item))
    },
  }
}
