import { writeFile } from 'node:fs/promises'
import { run } from '../programs.ts'
import { MACHINE_TABLE, type Peer, type Plan, POD_TABLE, type Route } from './plan.ts'

type LinkSettings = { keyFile: string; podCidr: string; port: string; mtu: string }

const LINK = 'slipway'
/** On WireGuard's own packets, which must not go round through the link. It has none of kube-proxy's bits. */
const MARK = '0x300000'
const KEEPALIVE_SECONDS = '25'
const PEERS_AT_ONCE = 500

/** Brings the link to the plan. Only what differs is touched, so no connection notices. */
export async function applyPlan(plan: Plan, last: Plan | undefined, settings: LinkSettings): Promise<void> {
  const present = await peersOnLink().catch(async () => {
    await run('ip', ['link', 'add', LINK, 'type', 'wireguard'])
    return undefined
  })
  if (!last || !present?.size) await setUp(plan, settings)
  const endpoints = new Map(last?.peers.map(({ publicKey, endpoint }) => [publicKey, endpoint]))
  const wanted = new Set(plan.peers.map(({ publicKey }) => publicKey))
  const changes = [
    ...[...(present?.keys() ?? [])].filter((key) => !wanted.has(key)).map((key) => ['peer', key, 'remove']),
    ...plan.peers.map((peer) => {
      const hasMoved = (endpoints.get(peer.publicKey) ?? peer.endpoint) !== peer.endpoint
      return changeTo(peer, hasMoved ? undefined : present?.get(peer.publicKey), settings)
    }),
  ].filter(({ length }) => length > 0)
  while (changes.length > 0) await run('wg', ['set', LINK, ...changes.splice(0, PEERS_AT_ONCE).flat()])
  await setRules(settings)
  await setRoutes(plan)
}

/** Their ranges, by their keys. */
async function peersOnLink(): Promise<Map<string, string[]>> {
  const { output } = await run('wg', ['show', LINK, 'allowed-ips'])
  const lines = output.split('\n').filter(Boolean)
  return new Map(lines.map((line) => line.split(/\s+/)).map(([key = '', ...ranges]) => [key, ranges]))
}

async function setUp({ address }: Plan, { keyFile, port, mtu }: LinkSettings): Promise<void> {
  await run('wg', ['set', LINK, 'private-key', keyFile, 'listen-port', port, 'fwmark', MARK])
  // A peer's address arrives both directly and through the link.
  await writeFile('/proc/sys/net/ipv4/conf/all/rp_filter', '2')
  await ip([`address replace ${address}/32 dev ${LINK}`, `link set ${LINK} mtu ${mtu} up`])
}

/** A known peer keeps its endpoint, which may be one that only a NAT knows. */
function changeTo(peer: Peer, known: string[] | undefined, { port }: LinkSettings): string[] {
  const { publicKey, endpoint, ranges, isRemote } = peer
  if (known?.toSorted().join() === ranges.toSorted().join()) return []
  const place = ['endpoint', `${endpoint}:${port}`, 'persistent-keepalive', isRemote ? KEEPALIVE_SECONDS : 'off']
  return ['peer', publicKey, 'allowed-ips', ranges.join(), ...(known ? [] : place)]
}

/** Looked at each time, since systemd-networkd drops others' rules when it restarts. */
async function setRules({ podCidr }: LinkSettings): Promise<void> {
  const present: { table?: string }[] = JSON.parse((await run('ip', ['-4', '-json', 'rule'])).output)
  const wanted = { [POD_TABLE]: `from ${podCidr}`, [MACHINE_TABLE]: `not fwmark ${MARK}` }
  const missing = Object.entries(wanted).filter(([table]) => !present.some((rule) => rule.table === table))
  await ip(missing.map(([table, match]) => `rule add ${match} lookup ${table}`))
}

async function setRoutes({ address, routes }: Plan): Promise<void> {
  const { output } = await run('ip', ['-4', '-json', 'route', 'show', 'table', 'all', 'dev', LINK])
  const listed: (Partial<Route> & { dst: string })[] = JSON.parse(output)
  const nameOf = ({ dst, table = 'main' }: Partial<Route>): string => `${dst} dev ${LINK} table ${table}`
  const present = new Set(listed.filter(({ table }) => table !== 'local').map(nameOf))
  const wanted = new Set(routes.map(nameOf))
  await ip([
    ...[...wanted].filter((route) => !present.has(route)).map((route) => `route replace ${route} src ${address}`),
    ...[...present].filter((route) => !wanted.has(route)).map((route) => `route delete ${route}`),
  ])
}

async function ip(lines: string[]): Promise<void> {
  if (lines.length > 0) await run('ip', ['-batch', '-'], [0], lines.join('\n'))
}
