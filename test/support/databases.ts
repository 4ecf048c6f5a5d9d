// Real PostgreSQL and Redis servers on loopback, for one test file or benchmark.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Redis } from 'ioredis'
import pg from 'pg'
import { freePorts } from './ports.ts'
import { until } from './until.ts'

const POSTGRES_ROOT = '/usr/lib/postgresql'

async function end(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.exitCode !== null || child.signalCode !== null) return
  child.kill(signal)
  await once(child, 'exit')
}

/** PostgreSQL refuses to run as root. */
function postgresAccount() {
  if (process.getuid() !== 0) return {}
  const id = (flag: string) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }))
  return { uid: id('-u'), gid: id('-g') }
}

export async function startPostgres() {
  const [version] = readdirSync(POSTGRES_ROOT).toSorted((a, b) => Number(b) - Number(a))
  const program = (name: string) => join(POSTGRES_ROOT, version, 'bin', name)
  const folder = mkdtempSync(join(tmpdir(), 'slipway-postgres-'))
  const account = postgresAccount()
  if (account.uid) chownSync(folder, account.uid, account.gid)
  const options = { ...account, cwd: folder, stdio: 'ignore' } as const
  execFileSync(program('initdb'), ['-D', '.', '-U', 'slipway', '-A', 'trust', '-E', 'UTF8', '--no-sync'], options)

  const [port] = await freePorts(1)
  const urlOf = (database: string) => `postgres://slipway@127.0.0.1:${port}/${database}`
  async function query(text: string) {
    const client = new pg.Client(urlOf('postgres'))
    await client.connect()
    return client.query(text).finally(() => client.end())
  }

  let server: ChildProcess
  async function start() {
    server = spawn(program('postgres'), ['-D', '.', '-h', '127.0.0.1', '-p', String(port), '-k', ''], options)
    await until(() => query('select 1'))
  }
  /** An immediate shutdown, from which it recovers as after a crash. */
  const crash = () => end(server, 'SIGQUIT')
  await start()

  return {
    start,
    crash,
    /** The URL of a new, empty database. */
    async newDatabase() {
      const name = `test_${randomBytes(6).toString('hex')}`
      await query(`create database ${name}`)
      return urlOf(name)
    },
    async stop() {
      await crash()
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

export async function startRedis() {
  const [port] = await freePorts(1)
  const url = `redis://127.0.0.1:${port}`
  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--save', ''], {
    stdio: 'ignore',
  })
  await once(server, 'spawn')
  const client = new Redis(url).on('error', () => {})
  await client.ping()
  return {
    url,
    flush: () => client.flushall(),
    async stop() {
      client.disconnect()
      await end(server, 'SIGKILL')
    },
  }
}
