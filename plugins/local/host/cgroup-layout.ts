import { readFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { z } from 'zod'
import { PluginError } from '../../sdk/index.ts'
import { exists } from './files.ts'

/** Where one daemon's processes are kept: on version 1, a folder in each hierarchy. */
export const Cgroup = z.discriminatedUnion('version', [
  z.object({
    version: z.literal(1),
    folders: z.array(z.object({ path: z.string(), controllers: z.array(z.string()) })),
  }),
  z.object({ version: z.literal(2), path: z.string() }),
])
export type Cgroup = z.infer<typeof Cgroup>

export type CgroupFacts = {
  /** /proc/self/mountinfo */
  mounts: string
  /** /proc/self/cgroup */
  membership: string
  systemd: boolean
}

type Mount = { root: string; at: string; type: string; options: string[] }

export const CGROUP_ROOT = '/sys/fs/cgroup'
const V1_CONTROLLERS = ['cpu', 'cpuacct', 'cpuset', 'memory', 'devices', 'freezer', 'blkio', 'pids']

export async function readCgroupFacts(): Promise<CgroupFacts> {
  const [mounts, membership, systemd] = await Promise.all([
    readFile('/proc/self/mountinfo', 'utf8'),
    readFile('/proc/self/cgroup', 'utf8'),
    exists('/run/systemd/system'),
  ])
  return { mounts, membership, systemd }
}

/**
 * A daemon's cgroup goes below the caller's own where it can, so that the caller's limits still hold. It goes to the
 * top on version 2, where a cgroup with processes can have no children that are limited, and under systemd, which
 * kills everything in a service's cgroup when the service stops.
 */
export function placeCgroup(name: string, facts: CgroupFacts): Cgroup {
  const mounts = parseMounts(facts.mounts)
  if (mounts.findLast(({ at }) => at === CGROUP_ROOT)?.type === 'cgroup2') {
    return { version: 2, path: join(CGROUP_ROOT, name) }
  }

  const folders = [...facts.membership.matchAll(/^\d+:([^:]*):(.*)$/gm)].flatMap(([, list = '', own = '']) => {
    const names = list.split(',')
    const mount = mounts.find(({ type, options }) => (list ? options.includes(names[0] ?? '') : type === 'cgroup2'))
    if (!mount) return []
    const controllers = names.some((controller) => V1_CONTROLLERS.includes(controller)) ? names : []
    const tracksServices = facts.systemd && (list === '' || list === 'name=systemd')
    if (controllers.length === 0 && !tracksServices) return []
    return [{ path: join(mount.at, facts.systemd ? '' : relative(mount.root, own), name), controllers }]
  })
  const missing = V1_CONTROLLERS.filter((wanted) => !folders.some(({ controllers }) => controllers.includes(wanted)))
  if (missing.length > 0) throw missingControllers(missing)
  return { version: 1, folders }
}

export function missingControllers(names: string[]): PluginError {
  return new PluginError(
    'denied',
    `${CGROUP_ROOT} lacks the cgroup controllers ${names.join(', ')}. Enable them in the kernel, and mount them there.`,
  )
}

function parseMounts(mountinfo: string): Mount[] {
  return [...mountinfo.matchAll(/^\S+ \S+ \S+ (\S+) (\/sys\/fs\/cgroup\S*) .* - (\S+) \S+ (\S+)$/gm)].map(
    ([, root = '', at = '', type = '', options = '']) => ({ root, at, type, options: options.split(',') }),
  )
}
