import type { Host, Requirement } from '../../sdk/index.ts'
import { findProgram, run, searchPath } from '../run.ts'
import { type Binary, describe } from './binaries.ts'
import { lookUp } from './cache.ts'
import { obtain } from './obtain.ts'

export function binaryRequirement(binary: Binary, host: Host): Requirement {
  return {
    name: `${binary.name} ${binary.version}`,
    check: async () => ((await lookUp(host, binary)) ? undefined : `${describe(binary)} is not in ${host.cacheDir}.`),
    async fix(signal) {
      await obtain(binary, host, signal)
    },
  }
}

export function debianRequirement(command: string, debianPackage: string): Requirement {
  return {
    name: command,
    check: async () =>
      (await findProgram(command)) ? undefined : `${command} is not installed. It is in the package ${debianPackage}.`,
    fix: (signal) => installDebianPackage(debianPackage, signal),
  }
}

export async function installDebianPackage(name: string, signal: AbortSignal): Promise<void> {
  if (!(await findProgram('apt-get'))) throw new Error(`There is no apt-get here. Install ${name} yourself.`)
  if (process.getuid?.() !== 0) throw new Error(`Installing ${name} needs root. Run this again with sudo.`)
  const env = {
    ...process.env,
    PATH: searchPath(),
    DEBIAN_FRONTEND: 'noninteractive',
    // These keep systemd and SysV init from starting the package's service, and needrestart from restarting others.
    // Unlike a policy-rc.d, they leave nothing behind if we are killed.
    SYSTEMD_OFFLINE: '1',
    RUNLEVEL: '1',
    NEEDRESTART_SUSPEND: '1',
  }
  const apt = (...args: string[]): Promise<string> =>
    run('apt-get', ['-o', 'DPkg::Lock::Timeout=600', '-qq', ...args], { signal, env })
  const install = (): Promise<string> => apt('install', '--no-install-recommends', name)
  // A fresh machine's package lists are empty or stale.
  await install().catch(() => apt('update').then(install))
}
