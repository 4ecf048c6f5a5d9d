import { open } from 'node:fs/promises'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { messageOf, Refusal, type RefusalCode } from '../../engine/refusal.ts'
import { withScratch } from '../../engine/scratch.ts'
import { ARCHIVE_LIMITS, download, PackageError } from '../../packages/index.ts'
import { MOST_JSON_BYTES, parseJson } from './json-body.ts'
import { type Call, signalOf } from './route.ts'

export type Received = {
  /** Where the file is, or is to be downloaded to. */
  file: string
  size: number
  /** The form's `params`, or else the query. */
  fields: unknown
  /** A folder for whatever else is needed. */
  scratch: string
  signal: AbortSignal
  mostBytes: number
}

const tooLarge = (mostBytes: number): Refusal =>
  new Refusal('bad_parameters_error', `The upload is larger than the limit of ${mostBytes / 2 ** 30} GB.`)

/** Streams a request's file to disk for `work`. However that ends, the file is gone afterwards. */
export function withUpload<Result>(
  call: Call,
  work: (received: Received) => Promise<Result>,
  mostBytes: number = ARCHIVE_LIMITS.archiveBytes,
): Promise<Result> {
  const { engine, request } = call
  if (Number(request.headers['content-length']) > mostBytes + MOST_JSON_BYTES) throw tooLarge(mostBytes)
  const signal = signalOf(call)
  return withScratch(engine, async (scratch) => {
    const file = join(scratch, 'upload')
    const received = { file, size: 0, fields: request.query, scratch, signal, mostBytes }
    try {
      if (request.isMultipart()) await receiveForm(call, received)
      else received.size = await save(request.raw, received)
    } catch (error) {
      // What has no system call behind it is the sender's doing: a broken form, or a line that dropped.
      if (error instanceof Refusal || Object(error).syscall) throw error
      throw new Refusal('bad_parameters_error', `The upload is incomplete or malformed: ${messageOf(error)}.`)
    } finally {
      // A client that sends all before it reads would never see a refusal.
      request.raw.unpipe().resume()
    }
    return work(received)
  })
}

async function receiveForm({ request }: Call, received: Received): Promise<void> {
  const limits = { fileSize: received.mostBytes + 1, fieldSize: MOST_JSON_BYTES, files: 1, fields: 10 }
  for await (const part of request.parts({ limits })) {
    if (part.type === 'file') received.size = await save(part.file, received)
    else if (part.fieldname === 'params') {
      received.fields = parseJson(typeof part.value === 'string' ? part.value : JSON.stringify(part.value), 'params')
    }
  }
}

async function save(source: Readable, { file, signal, mostBytes }: Received): Promise<number> {
  let size = 0
  async function* counted(): AsyncIterable<Buffer> {
    // Destroying the request would close the connection, and with it the way to say what went wrong.
    for await (const chunk of source.iterator({ destroyOnReturn: false })) {
      size += chunk.length
      if (size > mostBytes) throw tooLarge(mostBytes)
      yield chunk
    }
  }
  const output = await open(file, 'w')
  await pipeline(counted, output.createWriteStream({ highWaterMark: 2 ** 20 }), { signal })
  return size
}

/** Makes sure that the file is there: it was sent, or it is downloaded now. */
export async function obtain(
  { engine }: Call,
  { file, size, signal }: Received,
  url: string | null | undefined,
  code: RefusalCode,
): Promise<void> {
  if (size > 0 === Boolean(url))
    throw new Refusal('bad_parameters_error', 'Send an archive or the URL of one, and not both.')
  if (!url) return
  await download(url, file, { allow: engine.settings.fetchAllow, signal }).catch((error: unknown) => {
    throw error instanceof PackageError ? new Refusal(code, error.message) : error
  })
}
