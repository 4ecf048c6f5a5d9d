import { operation } from '../../kit/operations.ts'

export const value = {
  create: operation(async ({ instance }) => {
    instance.runtimeProperties.value = (await instance.properties()).value ?? null
  }),
}
