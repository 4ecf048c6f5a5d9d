import type { Operation } from '../../sdk/index.ts'

const copy: Operation = {
  async run(_inputs, { instance }) {
    instance.runtimeProperties.value = (await instance.properties()).value ?? null
    return null
  },
}

export const value = { create: copy }
