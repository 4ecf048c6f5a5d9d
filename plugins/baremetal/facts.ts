import { hash } from 'node:crypto'
import { isIPv4 } from 'node:net'
import { changeKept } from '../kit/kept.ts'
import { subnetOf } from '../kit/ranges.ts'
import { type Architecture, PluginError } from '../sdk/index.ts'
import type { Inventory, Remote } from './inventory.ts'
import type { Host } from './settings.ts'

type Facts = { architecture: Architecture; cpus: number; memoryMiB: number; address: string; subnet: string }

const ARCHITECTURES: Record<string, Architecture> = { x86_64: 'amd64', aarch64: 'arm64' }

const nameFor = ({ address, host_key, private_address }: Host): string =>
  `host/${hash('sha256', JSON.stringify([address, host_key, private_address]))}`

/** Asks a host what it is, and remembers that for when it is down. */
export async function learnFacts(host: Host, remote: Remote, { records }: Inventory): Promise<Facts> {
  const [machine = '', cpus, memoryKiB, usual, ...ranges] = (await remote('facts')).split(/\s+/)
  const architecture = ARCHITECTURES[machine]
  if (!architecture) throw new PluginError('invalid', `The host ${host.name} is ${machine}. Use x86_64 or aarch64.`)
  const rangeOf = (address: string | undefined): string | undefined =>
    ranges.find((range) => range.startsWith(`${address}/`))
  const range = host.private_address ? rangeOf(host.private_address) : (rangeOf(host.address) ?? rangeOf(usual))
  if (!range) {
    throw new PluginError('invalid', `Give the host ${host.name} a private_address that it has: ${ranges.join(', ')}.`)
  }
  const [address = '', prefix] = range.split('/')
  const facts = {
    architecture,
    cpus: Number(cpus),
    memoryMiB: Math.floor(Number(memoryKiB) / 1024),
    address,
    subnet: subnetOf(address, Number(prefix)),
  }
  const isSame = (known: Facts | undefined): known is Facts => JSON.stringify(known) === JSON.stringify(facts)
  return changeKept<Facts>(records, nameFor(host), (known) => (isSame(known) ? known : facts))
}

export async function knownFacts(host: Host, { records }: Inventory): Promise<Facts | undefined> {
  return (await records.get<Facts>(nameFor(host)))?.value
}

export async function factsOf(host: Host, inventory: Inventory, signal: AbortSignal): Promise<Facts> {
  return (
    (await knownFacts(host, inventory)) ?? inventory.on(host, signal, (remote) => learnFacts(host, remote, inventory))
  )
}

/** Where others reach it, if that is not where its neighbours do. */
export function publicAddressOf(host: Host, { address }: Facts, { settings }: Inventory): string | undefined {
  const isDirect = isIPv4(host.address) && host.address !== address && !settings.jump_host && !host.port
  return host.public_address ?? (isDirect ? host.address : undefined)
}
