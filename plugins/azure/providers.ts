import { poll } from '../kit/poll.ts'
import { together } from '../kit/together.ts'
import type { Account } from './account.ts'

// A new subscription can make nothing until it has been registered with these.
const PROVIDERS = ['Microsoft.Compute', 'Microsoft.Network']

export async function unregisteredProviders({ clients }: Account, abortSignal: AbortSignal): Promise<string[]> {
  const found = await together(PROVIDERS.map((name) => clients.resources.providers.get(name, { abortSignal })))
  return PROVIDERS.filter((_name, index) => found[index]?.registrationState !== 'Registered')
}

export async function registerProviders(account: Account, signal: AbortSignal): Promise<void> {
  const { clients, host, operations } = account
  const names = await unregisteredProviders(account, signal)
  if (names.length === 0) return
  host.progress(`Registering the Azure subscription with ${names.join(' and ')}, which can take some minutes.`)
  for (const name of names) await clients.resources.providers.register(name, { abortSignal: signal })
  await poll(
    `Azure to register ${names.join(' and ')}`,
    operations.patience(signal),
    async () => (await unregisteredProviders(account, signal)).length === 0,
  )
}
