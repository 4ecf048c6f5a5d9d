import { hash } from 'node:crypto'
import { z } from 'zod'

// IPv4 ranges, in CIDR notation. Each function also takes a single address.

type Range = { first: number; size: number }

export const ANYWHERE = '0.0.0.0/0'

/** The pods' and the Services' usual ranges, which a network is kept clear of. */
const CLUSTER_RANGES = ['10.244.0.0/16', '10.96.0.0/16']

export const Port = z.int().min(1).max(65535)

export const Cidr = z
  .cidrv4({ error: 'expected a range such as 10.0.0.0/24', abort: true })
  .refine((cidr) => parse(cidr).first % parse(cidr).size === 0, 'expected the range to be given by its first address')

export function prefixOf(cidr: string): number {
  return Number(cidr.split('/')[1] ?? 32)
}

export function sizeOf(cidr: string): number {
  return 2 ** (32 - prefixOf(cidr))
}

export function addressAt(cidr: string, offset: number): string {
  return [24, 16, 8, 0].map((shift) => ((parse(cidr).first + offset) >>> shift) & 255).join('.')
}

/** The range of this prefix that has the address. */
export function subnetOf(address: string, prefix: number): string {
  return `${addressAt(address, -(parse(address).first % 2 ** (32 - prefix)))}/${prefix}`
}

export function overlaps(one: string, other: string): boolean {
  const [a, b] = [parse(one), parse(other)]
  return a.first < b.first + b.size && b.first < a.first + a.size
}

export function contains(outer: string, inner: string): boolean {
  return overlaps(outer, inner) && prefixOf(outer) <= prefixOf(inner)
}

/** Cuts a range into those of a longer prefix. */
export function divide(cidr: string, prefix: number): string[] {
  const step = 2 ** (32 - prefix)
  return Array.from({ length: sizeOf(cidr) / step }, (_, index) => `${addressAt(cidr, index * step)}/${prefix}`)
}

/** The first range of this size in the pools that overlaps nothing taken. */
export function firstFree(pools: string[], prefix: number, taken: string[]): string | undefined {
  return pools.flatMap((pool) => divide(pool, prefix)).find((range) => !taken.some((other) => overlaps(range, other)))
}

/** A free range of the first of these prefixes that has one. It is clear of a cluster's usual ranges too. */
export function roomFor(prefixes: number[], pools: string[], taken: string[]): string | undefined {
  for (const prefix of prefixes) {
    const free = firstFree(pools, prefix, [...CLUSTER_RANGES, ...taken])
    if (free) return free
  }
  return undefined
}

/** The /20 of a pool that a network's name leads to, so that two networks can most likely be peered. */
export function rangeByName(name: string, pool = '10.128.0.0/10'): string {
  const size = 2 ** (32 - 20)
  const slot = hash('sha256', name, 'buffer').readUInt16BE() % (sizeOf(pool) / size)
  return `${addressAt(pool, slot * size)}/20`
}

/** How many addresses on from `from` it is. */
export function distance(from: string, to: string): number {
  return parse(to).first - parse(from).first
}

function parse(cidr: string): Range {
  const octets = cidr.split(/[./]/, 4)
  return { first: octets.reduce((sum, octet) => sum * 256 + Number(octet), 0), size: sizeOf(cidr) }
}
