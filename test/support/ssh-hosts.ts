// Hosts that were there before Slipway: real sshd, on machines of the local cloud.
import type { Test } from 'tap'
import { addressAt, sizeOf } from '../../plugins/kit/ranges.ts'
import { quote } from '../../plugins/sdk/posix.ts'
import { newKeyPair } from '../../plugins/kit/ssh.ts'
import { openLab } from '../e2e/local/lab.ts'

/** User data that gives a machine a known host key and lets a login key in, and the settings that fit it. */
export function newSshAccess({ login = newKeyPair(), user = 'root' } = {}) {
  const host = newKeyPair()
  const userData = `#!/bin/sh
set -eu
umask 077
printf '%s\\n' ${quote(host.private)} >/etc/ssh/ssh_host_ed25519_key
printf '%s\\n' ${quote(host.public)} >/etc/ssh/ssh_host_ed25519_key.pub
id ${user} || { useradd --create-home --password '*' ${user} && echo '${user} ALL=NOPASSWD: ALL' >/etc/sudoers.d/${user}; }
mkdir -p ~${user}/.ssh
printf '%s\\n' ${quote(login.public)} >>~${user}/.ssh/authorized_keys
chown -R ${user} ~${user}/.ssh
`
  return { userData, host_key: host.public, private_key: login.private }
}

/** Addresses near the end of a range, which the local cloud gives to nobody. */
export const spareAddresses = (cidr: string) => [
  `${addressAt(cidr, sizeOf(cidr) - 40)}-${addressAt(cidr, sizeOf(cidr) - 10)}`,
]

/** The setting `load_balancers`, for a host that runs until the test ends. */
export async function startBalancerHost(t: Test) {
  const lab = await openLab(t)
  const { userData, ...access } = newSshAccess()
  const { privateAddress } = await lab.newMachine('balancers', { userData, type: 'large' })
  return { address: privateAddress, ...access, addresses: spareAddresses(lab.network.cidr) }
}
