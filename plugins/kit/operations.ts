import type { z } from 'zod'
import type { NodeInstance, Operation, OperationContext } from '../sdk/index.ts'
import { validate } from './validate.ts'

/** One that reads no inputs, and whose result is nothing. */
export const operation = (work: (context: OperationContext) => Promise<unknown>): Operation => ({
  run: (_inputs, context) => work(context).then(() => null),
})

/** The same, with inputs that are checked first. */
export function operationWith<Inputs>(
  schema: z.ZodType<Inputs>,
  work: (inputs: Inputs, context: OperationContext) => Promise<unknown>,
): Operation {
  return { run: async (inputs, context) => work(validate(schema, inputs, 'inputs'), context).then(() => null) }
}

export function forgetAttributes({ runtimeProperties }: NodeInstance): void {
  for (const name of Object.keys(runtimeProperties)) delete runtimeProperties[name]
}
