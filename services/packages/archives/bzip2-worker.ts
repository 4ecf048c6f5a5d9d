import { fstatSync, openSync, readSync } from 'node:fs'
import { createRequire } from 'node:module'
import { parentPort, workerData } from 'node:worker_threads'
import type { Bzip2Job, Decoded } from './bzip2.ts'

interface Decoder {
  Stream: new () => object
  decode: (input: object, output: object, multistream: boolean) => void
}

const CHUNK_BYTES = 64 * 1024

const { Stream, decode } = createRequire(import.meta.url)('seek-bzip') as Decoder
const { file, credit } = workerData as Bzip2Job

// The thread's descriptors are closed when it ends.
const descriptor = openSync(file, 'r')
const { size } = fstatSync(descriptor)
let consumed = 0
const input = { bytes: new Uint8Array(CHUNK_BYTES), length: 0, at: 0 }
const output = { bytes: new Uint8Array(CHUNK_BYTES), length: 0 }

function readByte(): number {
  if (input.at === input.length) {
    input.length = readSync(descriptor, input.bytes)
    input.at = 0
    if (input.length === 0) throw new Error('it ends early')
  }
  consumed++
  return input.bytes[input.at++] ?? 0
}

function writeByte(byte: number): void {
  output.bytes[output.length++] = byte
  if (output.length === CHUNK_BYTES) flush()
}

function flush(): void {
  Atomics.wait(credit, 0, 0)
  Atomics.sub(credit, 0, 1)
  parentPort?.postMessage({ bytes: output.bytes.slice(0, output.length), consumed } satisfies Decoded)
  output.length = 0
}

decode(Object.assign(new Stream(), { readByte, eof: () => consumed === size }), { writeByte }, true)
flush()
parentPort?.postMessage(null)
