import { on } from 'node:events'
import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { Worker as Thread } from 'node:worker_threads'
import { BlueprintError } from '../dsl/index.ts'
import { PackageError, type ReadOptions, type ReadPackage, readPackage } from '../packages/index.ts'

/** This much YAML parses in less time than a thread takes to start. */
const MOST_BYTES_IN_PLACE = 256 * 1024

export type ParsingJob = Pick<ReadOptions, 'importMap' | 'allow'> & { rootDir: string; mainFile: string | undefined }

export type ThreadMessage =
  | { question: number; plugin: [name: string, versions: string | undefined] }
  | { question: number; blueprint: string }
  | { refusal: string }
  | { read: ReadPackage }

export const isUsersFault = (error: unknown): error is Error =>
  error instanceof BlueprintError || error instanceof PackageError

/** `readPackage`, on a thread of its own when the package is large enough to hold up other requests. */
export async function parsePackage(
  rootDir: string,
  mainFile: string | undefined,
  options: ReadOptions,
): Promise<ReadPackage> {
  if ((await yamlBytes(rootDir, mainFile)) <= MOST_BYTES_IN_PLACE) return readPackage(rootDir, mainFile, options)
  const workerData: ParsingJob = { rootDir, mainFile, importMap: options.importMap, allow: options.allow }
  const thread = new Thread(new URL('./parsing-thread.js', import.meta.url), { workerData })
  try {
    for await (const [message] of on(thread, 'message', { signal: options.signal }) as AsyncIterable<[ThreadMessage]>) {
      if ('read' in message) return message.read
      if ('refusal' in message) throw new PackageError(message.refusal)
      const answer = 'plugin' in message ? options.plugin?.(...message.plugin) : options.blueprint?.(message.blueprint)
      thread.postMessage({ question: message.question, answer: await answer })
    }
    throw new Error('The parser ended without an answer.')
  } finally {
    await thread.terminate()
  }
}

/** Counts no further than the limit. */
async function yamlBytes(rootDir: string, mainFile: string | undefined): Promise<number> {
  let bytes = 0
  const folders = ['']
  for (const folder of folders) {
    for (const entry of await readdir(join(rootDir, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name)
      if (entry.isDirectory()) folders.push(path)
      else if (entry.isFile() && (/\.ya?ml$/i.test(path) || path === mainFile))
        bytes += (await stat(join(rootDir, path))).size
      if (bytes > MOST_BYTES_IN_PLACE) return bytes
    }
  }
  return bytes
}
