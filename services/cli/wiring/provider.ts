import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { VERSION } from '../../../plugins/sdk/release.ts'
import { type Connection, remoteLedger } from '../../client/index.ts'
import { setting } from '../home.ts'
import { connectTo } from '../locate.ts'
import type { Session } from '../session.ts'
import { CliError, flag, type Spec } from '../spec.ts'
import { requireFile } from '../upload.ts'

/** What a manager writes to the standard input of a provider that it supervises. */
export type Briefing = { url: string; token: string; kubeconfig: string }

type Post = { connection: Connection; kubeconfig: string; signal: AbortSignal }

async function fromManager({ interrupted }: Session): Promise<Post> {
  const orphaned = new AbortController()
  const input = createInterface({ input: process.stdin }).once('close', () => orphaned.abort())
  const signal = AbortSignal.any([interrupted, orphaned.signal])
  const [line] = await once(input, 'line', { signal })
  const { url, token, kubeconfig }: Briefing = JSON.parse(line)
  return { connection: await connectTo({ url, credentials: { token } }), kubeconfig, signal }
}

async function fromSettings(session: Session, deploymentId: string, file: string | undefined): Promise<Post> {
  if (!file) throw new CliError("Give the cluster's kubeconfig with --kubeconfig.")
  await requireFile(file)
  // The names of the secrets that Cloudify's provider logs in with.
  for (const [theirs, ours] of Object.entries({ user: 'USERNAME', password: 'PASSWORD', tenant: 'TENANT' })) {
    process.env[`SLIPWAY_${ours}`] ||= setting(`cfy_${theirs}`) ?? setting(`CFY_${theirs.toUpperCase()}`) ?? ''
  }
  const { connection } = await session.reconnect()
  // Wrong credentials and a wrong id are told now. Later on, every failure is taken for an outage and outlasted.
  for await (const _ of remoteLedger(connection, deploymentId, VERSION).watch(session.interrupted)) break
  return { connection, kubeconfig: await readFile(file, 'utf8'), signal: session.interrupted }
}

export const command: Spec<{ kubeconfig?: string; deploymentId: string; supervised?: boolean }> = {
  usage: '',
  flags: [
    flag('--kubeconfig <file>', "The cluster's kubeconfig"),
    flag('-d, --deployment-id <id>', "The cluster's deployment", { required: true }),
    flag('--supervised', '', { hidden: true }),
  ],
  examples: ['provider --kubeconfig kube.kubeconfig --deployment-id kube'],
  async run({ kubeconfig: file, deploymentId, supervised }, session) {
    const { connection, kubeconfig, signal } = await (supervised
      ? fromManager(session)
      : fromSettings(session, deploymentId, file))
    const [{ runProvider }, { openLog, withTeardown }] = await Promise.all([
      import('../../provider/index.ts'),
      import('./service.ts'),
    ])
    const log = openLog().child({ provider: deploymentId })
    await withTeardown(log, () =>
      runProvider({ kubeconfig, ledger: remoteLedger(connection, deploymentId, VERSION), log }, signal),
    )
  },
}
