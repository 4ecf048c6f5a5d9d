import { access, constants, readFile, statfs } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { debianRequirement, installDebianPackage } from '../kit/toolchain/index.ts'
import { type Host, PluginError, type Requirement } from '../sdk/index.ts'
import { CGROUP_ROOT, missingControllers, placeCgroup, readCgroupFacts } from './host/cgroup-layout.ts'
import { exists, ifPresent } from './host/files.ts'
import { architecture, requireRoot } from './host/platform.ts'
import { currentImage, DEBIAN_KEYRING, IMAGE_NAME, resolveImage } from './image/index.ts'
import { V2_CONTROLLERS } from './machines/limits.ts'

const OVERLAYFS = 0x794c7630

const TOOLS = {
  ip: 'iproute2',
  nft: 'nftables',
  slirp4netns: 'slirp4netns',
  haproxy: 'haproxy',
  unshare: 'util-linux',
  losetup: 'mount',
  perl: 'perl-base',
}

export function requirements(host: Host): Requirement[] {
  const image: Requirement = {
    name: 'machine image',
    check: async () => ((await currentImage(host)) ? undefined : `The image ${IMAGE_NAME} is not in ${host.cacheDir}.`),
    async fix(signal) {
      await resolveImage(IMAGE_NAME, host, signal)
    },
  }
  return [...platform(host), ...tools(), ...imageTools(), image]
}

/** Throws when something is missing that a later call could not get for itself. */
export async function checkHost(host: Host, signal: AbortSignal): Promise<void> {
  for (const requirement of platform(host)) {
    const problem = await requirement.check(signal)
    if (problem) throw new PluginError('denied', `${problem} Then run \`slipway doctor --fix\`.`)
  }
  const needed = [...tools(), ...((await currentImage(host)) ? [] : imageTools())]
  const problems = (await Promise.all(needed.map((requirement) => requirement.check(signal)))).filter(Boolean)
  if (problems.length > 0) throw new PluginError('denied', `${problems.join(' ')} Run \`slipway doctor --fix\`.`)
}

function platform(host: Host): Requirement[] {
  const linux = unfixable('Linux', architecture)
  const root = unfixable('root', requireRoot)
  if (process.platform !== 'linux') return [linux]
  return [linux, root, unfixable('cgroups', checkCgroups), unfixable('state folder', () => checkStateFolder(host))]
}

function tools(): Requirement[] {
  return Object.entries(TOOLS).map(([command, debianPackage]) => debianRequirement(command, debianPackage))
}

function imageTools(): Requirement[] {
  const keyring: Requirement = {
    name: "Debian's archive keys",
    check: async () =>
      (await exists(DEBIAN_KEYRING))
        ? undefined
        : `${DEBIAN_KEYRING} is missing. It is in the package debian-archive-keyring.`,
    fix: (signal) => installDebianPackage('debian-archive-keyring', signal),
  }
  return [debianRequirement('mmdebstrap', 'mmdebstrap'), keyring]
}

function unfixable(name: string, assertMet: () => unknown): Requirement {
  return {
    name,
    async check() {
      try {
        await assertMet()
        return undefined
      } catch (error) {
        if (error instanceof PluginError) return error.message
        throw error
      }
    },
  }
}

async function checkCgroups(): Promise<void> {
  const cgroup = placeCgroup('slipway', await readCgroupFacts())
  if (cgroup.version === 2) {
    const available = (await readFile(join(CGROUP_ROOT, 'cgroup.controllers'), 'utf8')).split(/\s/)
    const missing = V2_CONTROLLERS.filter((controller) => !available.includes(controller))
    if (missing.length > 0) throw missingControllers(missing)
    // Only the true root has no type, and only it may have both processes and limited children.
    if (
      (await exists(join(CGROUP_ROOT, 'cgroup.type'))) &&
      (await readFile(join(CGROUP_ROOT, 'cgroup.procs'), 'utf8'))
    ) {
      throw new PluginError(
        'denied',
        `This container has processes in ${CGROUP_ROOT} itself. Move them to a cgroup below it.`,
      )
    }
  }
  if (process.getuid?.() !== 0) return
  for (const { path } of cgroup.version === 2 ? [cgroup] : cgroup.folders) {
    await access(dirname(path), constants.W_OK).catch(() => {
      throw new PluginError(
        'denied',
        `${dirname(path)} is read-only. Run Slipway on the host, or in a privileged container.`,
      )
    })
  }
}

async function checkStateFolder({ stateDir }: Host): Promise<void> {
  let folder = resolve(stateDir)
  while (!(await ifPresent(statfs(folder)))) folder = dirname(folder)
  if ((await statfs(folder)).type === OVERLAYFS) {
    throw new PluginError(
      'denied',
      `${stateDir} is on overlayfs, which cannot hold machines' disks. Put SLIPWAY_HOME on a volume.`,
    )
  }
}
