import { createReadStream } from 'node:fs'
import { mkdtemp, rm, stat } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Upload } from '../client/index.ts'
import type { Session } from './session.ts'
import { CliError } from './spec.ts'
import { StatusLine } from './terminal/status-line.ts'

const BAR_WIDTH = 24
/** Off a terminal, an upload this large says how far it is at each quarter. */
const LARGE_BYTES = 50 * 2 ** 20

const sizeOf = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} kB` : `${(bytes / 2 ** 20).toFixed(1)} MB`

/** Gives `work` an empty folder, and removes it afterwards. */
export async function withFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'slipway-'))
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }))
}

export async function requireFile(file: string): Promise<number> {
  const found = await stat(file).catch(() => undefined)
  if (!found?.isFile()) throw new CliError(`There is no file ${file}.`)
  return found.size
}

/** Has `send` upload a file, and shows how far it is. */
export async function uploading<Result>(
  { out }: Session,
  file: string,
  send: (upload: Upload) => Promise<Result>,
): Promise<Result> {
  const size = await requireFile(file)
  let sent = 0
  const line = new StatusLine(out, () => {
    const bar = '█'.repeat(Math.round((BAR_WIDTH * sent) / (size || 1))).padEnd(BAR_WIDTH, '░')
    return `${bar} ${sizeOf(sent)} of ${sizeOf(size)}${sent === size ? ', being checked' : ''}`
  })
  async function* content(): AsyncIterable<Buffer> {
    const quarters = (): number => Math.floor((4 * sent) / size)
    for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) {
      yield chunk
      const before = quarters()
      sent += chunk.length
      if (!line.isLive && size >= LARGE_BYTES && quarters() > before)
        out.say(`Uploaded ${25 * quarters()}% of ${sizeOf(size)}`)
    }
  }
  return send({ size, content: content() }).finally(() => line.close())
}
