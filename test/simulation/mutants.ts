// Faults planted in the engine as it is loaded, to show that the simulation can fail.
import type { LoadHook } from 'node:module'

type Mutation = { file: string; from: string; to: string }

export const MUTANTS: Record<string, Mutation[]> = {
  'the ledger is written after the cloud is called': [
    {
      file: 'ledger/operation-ledger.js',
      from: 'const { key } = await edit(',
      to: `if (!live && request.kind === 'network') {
        request.earlyKey = engine.random().toString(36).slice(2)
        const { iaas } = await engine.clouds.account({ tenant: deployment.tenant, cloud }, secrecy)
        await iaas.networks.ensure({ id: request.earlyKey }, request.spec)
      }
      const { key } = await edit(`,
    },
    { file: 'ledger/intents.js', from: 'key: newKey(', to: 'key: request.earlyKey ?? newKey(' },
  ],
  'a call is not marked before it is made': [{ file: 'ledger/settle.js', from: 'calling: true', to: 'calling: false' }],
  'late arrivals are not reaped': [{ file: 'ledger/strays.js', from: 'resource.key === record.key', to: 'false' }],
}

let mutations: Mutation[] = []

export function initialize(name: string) {
  mutations = MUTANTS[name]
}

export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context)
  const mutation = mutations.find(({ file }) => url.endsWith(`/services/engine/${file}`))
  if (!mutation) return loaded
  const source = new TextDecoder().decode(loaded.source as Uint8Array)
  if (!source.includes(mutation.from)) throw new Error(`${mutation.file} no longer has: ${mutation.from}`)
  return { ...loaded, source: source.replace(mutation.from, mutation.to) }
}
