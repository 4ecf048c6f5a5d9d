import { once } from 'node:events'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import type ssh2 from 'ssh2'
import { relayOutput } from '../output.ts'
import { type Ending, KILL_AFTER_SECONDS } from '../supervise.ts'
import { type Entry, withConnection } from './connections.ts'
import { ctxUrlOf, type Job, type Site } from './job.ts'
import { blockOf } from './remote-block.ts'

type Manner = { useSudo?: boolean | null | undefined; baseDir?: string | null | undefined }

/** A host that is reached by SSH. It needs Bash and coreutils, and nothing of ours stays on it. */
export function remote(entry: Entry, manner: Manner = {}): Site {
  return (job) =>
    withConnection(entry, job.signal, async (client) => {
      const tunnel = job.ctx && (await openTunnel(client, job.ctx.port))
      if (job.ctx && !tunnel) job.onLine('sshd forwards no port here, so `ctx` cannot work.', 'stderr')
      try {
        const env = { ...job.env, ...(job.ctx && tunnel && { CTX_SOCKET_URL: ctxUrlOf(tunnel.port, job.ctx.token) }) }
        return await perform(client, { ...job, env }, manner)
      } finally {
        tunnel?.close()
      }
    })
}

/** Leads a free port of the host's loopback to one of this computer's. */
async function openTunnel(
  client: ssh2.Client,
  localPort: number,
): Promise<{ port: number; close(): void } | undefined> {
  const forward = promisify<string, number, number>(client.forwardIn.bind(client))
  const port = await forward('127.0.0.1', 0).catch(() => undefined)
  if (port === undefined) return undefined
  function accept({ destPort }: ssh2.TcpConnectionDetails, take: () => ssh2.ClientChannel): void {
    if (destPort !== port) return
    const [channel, socket] = [take(), connect({ host: '127.0.0.1', port: localPort, noDelay: true })]
    pipeline(channel, socket, () => {})
    pipeline(socket, channel, () => {})
  }
  client.on('tcp connection', accept)
  return {
    port,
    close() {
      client.off('tcp connection', accept)
      promisify(client.unforwardIn.bind(client))('127.0.0.1', port).catch(() => {})
    },
  }
}

async function perform(client: ssh2.Client, job: Job, manner: Manner): Promise<Ending> {
  const { signal } = job
  signal.throwIfAborted()
  const exec = promisify<string, ssh2.ClientChannel>(client.exec.bind(client))
  const channel = await exec(manner.useSudo ? 'sudo -n -i bash -s' : 'bash -s')
  const drain = relayOutput({ stdout: channel, stderr: channel.stderr }, job.onLine)
  const exited = new Promise<Ending | undefined>((resolve) => {
    channel.once('exit', (status: number | null, killedBy?: string) => resolve({ status, killedBy: killedBy ?? null }))
    channel.once('close', () => resolve(undefined)).on('error', () => {})
  })
  channel.write(blockOf(job, manner.baseDir))

  const over = new AbortController()
  async function giveUp(): Promise<undefined> {
    if (!signal.aborted) await once(signal, 'abort', { signal: over.signal })
    channel.eof()
    await sleep(2 * KILL_AFTER_SECONDS * 1000, undefined, { signal: over.signal })
  }
  try {
    const ending = await Promise.race([exited, giveUp()])
    await drain()
    signal.throwIfAborted()
    if (!ending) throw new Error('The SSH connection broke off.')
    return ending
  } finally {
    over.abort()
    channel.close()
  }
}
