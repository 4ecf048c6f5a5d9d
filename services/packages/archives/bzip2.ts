import { on } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { Chunk } from './tar.ts'

export interface Bzip2Job {
  file: string
  /** How many more chunks the worker may send before it must wait. */
  credit: Int32Array
}

export interface Decoded {
  bytes: Uint8Array
  consumed: number
}

const CHUNKS_IN_FLIGHT = 8

/** The decoder is synchronous and slow, so it gets a thread of its own. */
export async function* bunzip2(file: string): AsyncGenerator<Chunk> {
  const credit = new Int32Array(new SharedArrayBuffer(4)).fill(CHUNKS_IN_FLIGHT)
  const worker = new Worker(new URL('./bzip2-worker.js', import.meta.url), {
    workerData: { file, credit } satisfies Bzip2Job,
  })
  try {
    for await (const [chunk] of on(worker, 'message') as AsyncIterable<[Decoded | null]>) {
      if (!chunk) return
      yield { bytes: Buffer.from(chunk.bytes.buffer), consumed: chunk.consumed }
      Atomics.add(credit, 0, 1)
      Atomics.notify(credit, 0)
    }
  } finally {
    await worker.terminate()
  }
}
