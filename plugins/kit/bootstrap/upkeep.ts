import { X509Certificate } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import type { Architecture, BuiltClusterSpec, EtcdSnapshot, KeptValues } from '../../sdk/index.ts'
import { changeKept } from '../kept.ts'
import type { Shell } from '../ssh.ts'
import { ADMIN_KUBECONFIG, PROVIDER_KUBECONFIG } from './cluster-api.ts'
import { deliver } from './deliver.ts'
import { accessIn } from './kubeconfig.ts'
import { type BuildContext, lockBinaries, releasedScripts } from './locked.ts'

// What is done to a machine once it has been built. These scripts are not locked: each release's own work on the
// machines of every release before it.

const YEAR_MS = 365 * 24 * 3_600_000
const KUBECONFIGS = { [ADMIN_KUBECONFIG]: 'admin', [PROVIDER_KUBECONFIG]: 'provider' }

export const lifetimeOf = ({ certificateLifetimeMs = YEAR_MS }: BuiltClusterSpec): number => certificateLifetimeMs

export const lifetimeInSeconds = (spec: BuiltClusterSpec): number => Math.round(lifetimeOf(spec) / 1000)

async function scriptFor(task: 'renewal' | 'snapshot' | 'reconnect'): Promise<string> {
  return (
    (await releasedScripts())['common.sh'] + (await readFile(new URL(`upkeep/${task}.sh`, import.meta.url), 'utf8'))
  )
}

/** Renews the machine's certificates if they are due, and has it do so by itself from now on. */
export async function keepCertified(shell: Shell, spec: BuiltClusterSpec): Promise<void> {
  await shell.script(await scriptFor('renewal'), { LIFETIME: lifetimeInSeconds(spec) })
}

/** Keeps the machine's present credentials, for use at that endpoint. */
export async function fetchKubeconfigs(shell: Shell, endpoint: string, kept: KeptValues): Promise<void> {
  for (const [name, file] of Object.entries(KUBECONFIGS)) {
    const kubeconfig = await shell.script(`cat /etc/kubernetes/${file}.conf`)
    await changeKept(kept, name, () => kubeconfig.replace(/(?<=server: ).*/, endpoint))
  }
}

/** When the first of the kept credentials has a third of its life left. */
export async function renewalTime(spec: BuiltClusterSpec, kept: KeptValues): Promise<number> {
  const ends: number[] = []
  for (const name of Object.keys(KUBECONFIGS)) {
    const kubeconfig = await kept.get<string>(name)
    const { cert } = kubeconfig ? accessIn(kubeconfig.value) : {}
    ends.push(cert ? Date.parse(new X509Certificate(cert).validTo) : 0)
  }
  return Math.min(...ends) - lifetimeOf(spec) / 3
}

type Shot = { spec: BuiltClusterSpec; architecture: Architecture } & Pick<EtcdSnapshot, 'reason' | 'kubernetesVersion'>

export async function takeSnapshot(
  shell: Shell,
  { spec, architecture, ...about }: Shot,
  context: BuildContext,
): Promise<EtcdSnapshot> {
  await deliver(shell, await lockBinaries('replica', spec, architecture, context))
  return context.etcdSnapshots.add(about, shell.output(await scriptFor('snapshot')))
}

/** `strayDevices` are those of the disks that the restored cluster does not know to be attached there. */
type Reconnection = { endpoint: string; isForgotten: boolean; strayDevices: string[] }

export async function reconnect(shell: Shell, { endpoint, isForgotten, strayDevices }: Reconnection): Promise<void> {
  await shell.script(await scriptFor('reconnect'), {
    ENDPOINT: endpoint,
    IS_FORGOTTEN: String(isForgotten),
    STRAY_DEVICES: strayDevices.join(' '),
  })
}
