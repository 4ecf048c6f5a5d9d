import { z } from 'zod'

type Range = { first: number; size: number }

/** Clear of the usual pod and Service ranges. The later pools serve a host whose VPN claims all of an earlier one. */
const POOLS = ['10.77.0.0/16', '172.29.0.0/16', '192.168.128.0/17']
const CHOSEN_PREFIX = 22

/** The first addresses of a network are its own, its router's and the host's. */
const [GATEWAY, HOST, FIRST_LEASE] = [1, 2, 3]

export const Cidr = z
  .cidrv4({ error: 'expected a range such as 10.0.0.0/24', abort: true })
  .refine((cidr) => parse(cidr).first % parse(cidr).size === 0, 'expected the range to be given by its first address')

export function prefixOf(cidr: string): number {
  return Number(cidr.split('/')[1] ?? 32)
}

export function gatewayOf(cidr: string): string {
  return format(parse(cidr).first + GATEWAY)
}

export function hostAddressOf(cidr: string): string {
  return format(parse(cidr).first + HOST)
}

/** Either may be a single address. */
export function overlaps(one: string, other: string): boolean {
  const [a, b] = [parse(one), parse(other)]
  return a.first < b.first + b.size && b.first < a.first + a.size
}

export function freeRange(taken: string[]): string | undefined {
  const step = 2 ** (32 - CHOSEN_PREFIX)
  return POOLS.map(parse)
    .flatMap(({ first, size }) => Array.from({ length: size / step }, (_, index) => first + index * step))
    .map((first) => `${format(first)}/${CHOSEN_PREFIX}`)
    .find((candidate) => !taken.some((range) => overlaps(candidate, range)))
}

export function freeAddress(cidr: string, taken: string[]): string | undefined {
  const { first, size } = parse(cidr)
  const leased = new Set(taken)
  for (let offset = FIRST_LEASE; offset < size - 1; offset++) {
    if (!leased.has(format(first + offset))) return format(first + offset)
  }
  return undefined
}

/** An address always has the same hardware address, so a neighbour's cache is right for its next holder too. */
export function macOf(address: string): string {
  return ['02:77', ...address.split('.').map((octet) => Number(octet).toString(16).padStart(2, '0'))].join(':')
}

function parse(cidr: string): Range {
  const octets = cidr.split(/[./]/, 4)
  return { first: octets.reduce((sum, octet) => sum * 256 + Number(octet), 0), size: 2 ** (32 - prefixOf(cidr)) }
}

function format(address: number): string {
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.')
}
