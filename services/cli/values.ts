import type { JsonObject } from '../../plugins/sdk/index.ts'
import { flag } from './spec.ts'

export const INPUTS_FLAG = flag('-i, --inputs <inputs>', 'name=value, a YAML or JSON file, or a folder of them', {
  repeats: true,
})

export async function readValues(args: string[]): Promise<JsonObject> {
  return args.length === 0 ? {} : (await import('../packages/inputs.ts')).readInputs(args)
}
