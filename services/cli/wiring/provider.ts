import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import type { Registry } from 'prom-client'
import { VERSION } from '../../../plugins/sdk/release.ts'
import { type Connection, remoteLedger } from '../../client/index.ts'
import type { Probes } from '../../client/monitoring.ts'
import { connectTo } from '../locate.ts'
import type { Session } from '../session.ts'
import type { Monitor } from '../../provider/index.ts'
import { variable } from '../settings.ts'
import { CliError, flag, type Spec } from '../spec.ts'
import { requireFile } from '../upload.ts'

/** What a manager writes to the standard input of a provider that it supervises. */
export type Briefing = { url: string; token: string; kubeconfig: string }

type Post = { connection: Connection; kubeconfig: string | undefined; signal: AbortSignal }

async function fromManager({ interrupted }: Session): Promise<Post> {
  const orphaned = new AbortController()
  const input = createInterface({ input: process.stdin }).once('close', () => orphaned.abort())
  const signal = AbortSignal.any([interrupted, orphaned.signal])
  const [line] = await once(input, 'line', { signal })
  const { url, token, kubeconfig }: Briefing = JSON.parse(line)
  return { connection: await connectTo({ url, credentials: { token } }), kubeconfig, signal }
}

async function fromSettings(session: Session, deploymentId: string, file: string | undefined): Promise<Post> {
  if (file) await requireFile(file)
  else if (!variable('KUBERNETES_SERVICE_HOST')) throw new CliError("Give the cluster's kubeconfig with --kubeconfig.")
  // The names of the secrets that Cloudify's provider logs in with.
  for (const [theirs, ours] of Object.entries({ user: 'USERNAME', password: 'PASSWORD', tenant: 'TENANT' })) {
    process.env[`SLIPWAY_${ours}`] ||= variable(`cfy_${theirs}`) ?? variable(`CFY_${theirs.toUpperCase()}`) ?? ''
  }
  const { connection } = await session.reconnect()
  // Wrong credentials and a wrong id are told now. Later on, every failure is taken for an outage and outlasted.
  for await (const _ of remoteLedger(connection, deploymentId, VERSION).watch(session.interrupted)) break
  return { connection, kubeconfig: file && (await readFile(file, 'utf8')), signal: session.interrupted }
}

function probesOf(monitor: Monitor): Probes {
  let own: Registry | undefined
  return {
    reasonToRestart: () => monitor.reasonToRestart(),
    reasonToAvoid: async () => monitor.reasonToAvoid(),
    async metrics() {
      const [{ exposition, processRegistry }, { providerRegistry }] = await Promise.all([
        import('./process-metrics.ts'),
        import('./provider-metrics.ts'),
      ])
      return exposition(providerRegistry([monitor.vitals()]), (own ??= processRegistry()))
    },
  }
}

/** The manager shows these figures among its own, and takes silence for a reason to restart. */
function answerManager(monitor: Monitor): void {
  process.on('message', () => monitor.reasonToRestart() ?? process.send?.(monitor.vitals(), () => {}))
  process.channel?.unref()
}

export const command: Spec<{ kubeconfig?: string; deploymentId: string; supervised?: boolean }> = {
  usage: '',
  flags: [
    flag('--kubeconfig <file>', "The cluster's kubeconfig (default: in a pod, its service account)"),
    flag('-d, --deployment-id <id>', "The cluster's deployment", { required: true }),
    flag('--supervised', '', { hidden: true }),
  ],
  examples: ['provider --kubeconfig kube.kubeconfig --deployment-id kube'],
  async run({ kubeconfig: file, deploymentId, supervised }, session) {
    const [{ Monitor, runProvider }, { serveProbes }, { asService }] = await Promise.all([
      import('../../provider/index.ts'),
      import('./probes.ts'),
      import('./service.ts'),
    ])
    await asService(async (log, atEnd) => {
      const monitor = new Monitor()
      if (supervised) answerManager(monitor)
      else await serveProbes(probesOf(monitor), atEnd)
      const { connection, kubeconfig, signal } = await (supervised
        ? fromManager(session)
        : fromSettings(session, deploymentId, file))
      const ledger = remoteLedger(connection, deploymentId, VERSION)
      await runProvider({ kubeconfig, ledger, monitor, log: log.child({ provider: deploymentId }) }, signal)
    })
  },
}
