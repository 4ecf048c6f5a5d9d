import { BlockList, isIP } from 'node:net'
import { PackageError } from './errors.ts'

/** `any`, or a list of host names (`*.example.com` too), addresses, CIDRs and the word `public`. */
export type Allow = 'any' | readonly string[]

const PUBLIC_ONLY: Allow = ['public']

function rangeOf(...cidrs: string[]): (address: string) => boolean {
  const family = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4')
  const list = new BlockList()
  for (const cidr of cidrs) {
    const [base = '', bits = family(base) === 'ipv6' ? '128' : '32'] = cidr.split('/')
    try {
      list.addSubnet(base, /^\d+$/.test(bits) ? Number(bits) : NaN, family(base))
    } catch {
      throw new PackageError(`'${cidr}' among the allowed hosts is not a CIDR such as 10.0.0.0/8`)
    }
  }
  return (address) => list.check(address, family(address))
}

/** IANA's special-purpose blocks, and Azure's host address, which looks public. */
const SPECIAL_V4 = `
  0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16
  192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
  224.0.0.0/3 168.63.129.16/32`
  .trim()
  .split(/\s+/)

/** An IPv4 block as a NAT64 gateway shows it. */
function behindNat64(cidr: string): string {
  const [base, bits] = cidr.split('/')
  return `64:ff9b::${base}/${96 + Number(bits)}`
}

const isRoutable = rangeOf('0.0.0.0/0', '2000::/3', '64:ff9b::/96')
const isSpecial = rangeOf(
  ...SPECIAL_V4,
  ...SPECIAL_V4.map(behindNat64),
  '2001::/23',
  '2001:db8::/32',
  '2002::/16',
  '3fff::/20',
)

/** Whether a host may be reached at an address that it resolved to. */
export function isAllowed(host: string, address: string, allow: Allow = PUBLIC_ONLY): boolean {
  if (allow === 'any') return true
  const name = host.toLowerCase().replace(/\.$/, '')
  return allow.some((entry) => {
    const rule = entry.trim().toLowerCase()
    if (rule === 'public') return isRoutable(address) && !isSpecial(address)
    if (rule.includes('/') || isIP(rule)) return rangeOf(rule)(address)
    return rule.startsWith('*.') ? name.endsWith(rule.slice(1)) : name === rule
  })
}
