import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { chmod, copyFile, mkdir, mkdtemp, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { z } from 'zod'
import { type Host, PluginError } from '../../sdk/index.ts'
import type { Artifact, Binary } from './binaries.ts'

const Digest = z.string().regex(/^[0-9a-f]{64}$/)
const IndexEntry = z.object({ sha256: Digest, size: z.int() })
const ABANDONED_AFTER_MS = 24 * 3600_000

export function artifactsDir(host: Host): string {
  return join(host.cacheDir, 'artifacts')
}

export function artifactPath(host: Host, sha256: string): string {
  if (!Digest.safeParse(sha256).success) throw new PluginError('invalid', `"${sha256}" is not a SHA-256 digest.`)
  return join(artifactsDir(host), sha256)
}

export async function isCached(host: Host, { sha256, size }: Artifact): Promise<boolean> {
  const file = await stat(artifactPath(host, sha256)).catch(() => undefined)
  return file?.size === size
}

/** What the cache holds for a binary. A damaged index is a miss. */
export async function lookUp(host: Host, binary: Binary): Promise<Artifact | undefined> {
  try {
    const entry = IndexEntry.parse(JSON.parse(await readFile(indexPath(host, binary), 'utf8')))
    const artifact = { ...binary, ...entry }
    return (await isCached(host, artifact)) ? artifact : undefined
  } catch {
    return undefined
  }
}

export async function remember(host: Host, artifact: Artifact): Promise<void> {
  await withScratch(host, async (scratch) => {
    const draft = join(scratch, 'entry')
    await writeFile(draft, JSON.stringify({ sha256: artifact.sha256, size: artifact.size }))
    await publish(draft, indexPath(host, artifact))
  })
}

/** Copies a file into the cache, under the digest of the copy. */
export function store(host: Host, path: string, signal: AbortSignal): Promise<{ sha256: string; size: number }> {
  return withScratch(host, async (scratch) => {
    const draft = join(scratch, 'artifact')
    await copyFile(path, draft)
    await chmod(draft, 0o755)
    const [sha256, { size }] = await Promise.all([digestOf(draft, signal), stat(draft)])
    await publish(draft, artifactPath(host, sha256))
    return { sha256, size }
  })
}

export async function digestOf(path: string, signal: AbortSignal): Promise<string> {
  const hash = createHash('sha256')
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash, { signal })
  return hash.digest('hex')
}

/** Lends a folder on the cache's file system, from which a rename is atomic. */
export async function withScratch<T>(host: Host, use: (scratch: string) => Promise<T>): Promise<T> {
  const parent = join(host.cacheDir, 'scratch')
  await mkdir(parent, { recursive: true })
  await removeAbandoned(parent)
  const scratch = await mkdtemp(`${parent}/`)
  try {
    return await use(scratch)
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

async function removeAbandoned(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const path = join(parent, name)
    const { mtimeMs } = await stat(path).catch(() => ({ mtimeMs: Date.now() }))
    if (Date.now() - mtimeMs > ABANDONED_AFTER_MS) await rm(path, { recursive: true, force: true })
  }
}

/** Synced first: after a power cut, a name must not stand for other bytes. */
async function publish(draft: string, path: string): Promise<void> {
  const file = await open(draft)
  await file.sync().finally(() => file.close())
  await mkdir(dirname(path), { recursive: true })
  await rename(draft, path)
}

function indexPath(host: Host, { name, version, architecture }: Binary): string {
  return join(host.cacheDir, 'binaries', `${name}-${version}-${architecture}.json`)
}
