import {
  type DeploymentContext,
  type Iaas,
  type KeptValues,
  type Login,
  type Machine,
  PluginError,
} from '../../sdk/index.ts'
import { changeKept } from '../kept.ts'
import { quote } from '../../sdk/posix.ts'
import { type KeyPair, newKeyPair, Shell } from '../ssh.ts'
import { ClusterApi } from './cluster-api.ts'

/**
 * How a machine proves who it is. `first` travels in its user data, which the cloud shows to many, so the first login
 * replaces it with `lasting`, whose private half never leaves the machine.
 */
type Identity = { first: KeyPair; lasting: string | null; replaced: boolean }

const FIRST_BOOT_MS = 10 * 60_000

const LOGIN_KEY = 'ssh/login'
const identityName = (machineKey: string): string => `ssh/host/${machineKey}`

const HOST_KEY = '/etc/ssh/ssh_host_ed25519_key'
const LASTING_KEY = '/etc/ssh/slipway_host_key'
/** In /var/log, which a kubelet serves to its cluster's administrators. */
const PUBLISHED_KEY = 'slipway-host-key.pub'

/** Several operations may make their first login at once. */
const MAKE_LASTING_KEY = `
exec 9>/run/slipway-host-key.lock && flock 9
if [ ! -s ${LASTING_KEY}.pub ]; then
  rm -f ${LASTING_KEY}
  ssh-keygen -q -t ed25519 -N '' -C '' -f ${LASTING_KEY}
  sync ${LASTING_KEY} ${LASTING_KEY}.pub /etc/ssh
fi
cp ${LASTING_KEY}.pub /var/log/${PUBLISHED_KEY}
cat ${LASTING_KEY}.pub`

const USE_LASTING_KEY = `
exec 9>/run/slipway-host-key.lock && flock 9
ln -sf ${LASTING_KEY} ${HOST_KEY}
ln -sf ${LASTING_KEY}.pub ${HOST_KEY}.pub
sync /etc/ssh
# With no pid file, sshd is started for each connection. Otherwise it writes the file anew once it listens again.
pid=$(cat /run/sshd.pid 2>/dev/null) || exit 0
rm /run/sshd.pid
kill -HUP "$pid"
timeout 10 sh -c 'until [ -s /run/sshd.pid ]; do sleep 0.01; done'`

const loginKey = (kept: KeptValues): Promise<KeyPair> =>
  changeKept<KeyPair>(kept, LOGIN_KEY, (pair) => pair ?? newKeyPair())

/** The same on every call, as a cloud's idempotency demands, until the key is used for a machine that `isNew`. */
export async function userDataFor(machineKey: string, isNew: boolean, kept: KeptValues): Promise<string> {
  const { first } = await changeKept<Identity>(kept, identityName(machineKey), (known) =>
    known && !(isNew && known.lasting) ? known : { first: newKeyPair(), lasting: null, replaced: false },
  )
  return `#!/bin/sh
set -eu
umask 077
printf '%s\\n' ${quote(first.private)} >${HOST_KEY}
printf '%s\\n' ${quote(first.public)} >${HOST_KEY}.pub
mkdir -p /etc/ssh/sshd_config.d /root/.ssh
echo 'PermitRootLogin prohibit-password' >/etc/ssh/sshd_config.d/00-slipway.conf
[ ! -d /run/systemd/system ] || systemctl try-restart ssh
printf '%s\\n' ${quote((await loginKey(kept)).public)} >>/root/.ssh/authorized_keys
`
}

export type MachineContext = DeploymentContext & { readonly iaas: Pick<Iaas, 'loginTo'> }

async function identityOf(machine: Machine, kept: KeptValues): Promise<Identity> {
  const identity = (await kept.get<Identity>(identityName(machine.key)))?.value
  if (identity) return identity
  throw new PluginError('invalid', `Slipway did not make the machine ${machine.id}, and cannot log in to it.`)
}

async function loginBy({ first, lasting, replaced }: Identity, machine: Machine, kept: KeptValues): Promise<Login> {
  return {
    address: machine.publicAddress ?? machine.privateAddress,
    privateKey: (await loginKey(kept)).private,
    hostKeys: [...(replaced ? [] : [first.public]), ...(lasting ? [lasting] : [])],
  }
}

/** Connects to a machine that was started with `userDataFor`, or that its cloud knows the way into. */
export async function onMachine<Result>(
  machine: Machine,
  { iaas, kept, signal }: MachineContext,
  work: (shell: Shell) => Promise<Result>,
): Promise<Result> {
  if (iaas.loginTo) return Shell.on(await iaas.loginTo(machine, signal), signal, work)
  const identity = await identityOf(machine, kept)
  const record = (change: Partial<Identity>): Promise<unknown> =>
    changeKept(kept, identityName(machine.key), () => ({ ...identity, ...change }))
  // Until its user data has run, a machine refuses connections, then shows a host key of its image's making.
  const patienceMs = identity.lasting ? 0 : FIRST_BOOT_MS
  return Shell.on({ ...(await loginBy(identity, machine, kept)), patienceMs }, signal, async (shell) => {
    if (!identity.replaced) await replaceHostKey(shell, record)
    return work(shell)
  })
}

/** For a connection of the caller's own. */
export async function loginOf(machine: Machine, context: MachineContext): Promise<Login> {
  const { iaas, kept, signal } = context
  if (iaas.loginTo) return iaas.loginTo(machine, signal)
  if (!(await identityOf(machine, kept)).replaced) await onMachine(machine, context, async () => {})
  return loginBy(await identityOf(machine, kept), machine, kept)
}

/** Both keys are trusted while they change places, so a crash at any point locks nobody out. */
async function replaceHostKey(shell: Shell, record: (change: Partial<Identity>) => Promise<unknown>): Promise<void> {
  const lasting = (await shell.script(MAKE_LASTING_KEY)).trim()
  await record({ lasting })
  await shell.script(USE_LASTING_KEY)
  await record({ lasting, replaced: true })
}

/** For a node that another manager made with the same login key. The cluster's authority vouches for the answer. */
export async function meetNode(
  { key, name }: { key: string; name: string },
  context: DeploymentContext,
): Promise<void> {
  const lasting = await ClusterApi.use(context, (api) => api.get(`/api/v1/nodes/${name}/proxy/logs/${PUBLISHED_KEY}`))
  await changeKept<Identity>(
    context.kept,
    identityName(key),
    (known) => known ?? { first: newKeyPair(), lasting: lasting.trim(), replaced: true },
  )
}

export function forgetMachine(machineKey: string, kept: KeptValues): Promise<void> {
  return kept.delete(identityName(machineKey))
}
