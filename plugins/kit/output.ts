import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'

export type OnLine = (line: string, stream: 'stdout' | 'stderr') => void

/** Well beyond what an event keeps, so that a secret is still whole when it is looked for. */
const LONGEST_LINE = 128 * 1024
const QUIET_MS = 200
const MOST_QUIET_CHECKS = 10

/**
 * Relays a program's output line by line. The function that it returns is for when the program has ended: it waits for
 * the rest, but not for a daemon that keeps the streams open.
 */
export function relayOutput(streams: Record<'stdout' | 'stderr', Readable>, onLine: OnLine): () => Promise<void> {
  const begun = { stdout: '', stderr: '' }
  let pieces = 0
  const names = ['stdout', 'stderr'] as const
  const ends = names.map((name) => {
    streams[name].setEncoding('utf8').on('data', (piece: string) => {
      pieces++
      const lines = (begun[name] + piece).split(/\r\n|\n|\r(?=[^\n])/)
      begun[name] = lines.pop()?.slice(0, LONGEST_LINE) ?? ''
      for (const line of lines) onLine(line, name)
    })
    return new Promise((resolve) => streams[name].once('end', resolve).once('close', resolve))
  })
  const ended = Promise.all(ends).then(() => true)

  return async () => {
    for (let check = 0, seen = -1; check < MOST_QUIET_CHECKS && seen !== pieces; check++) {
      seen = pieces
      if (await Promise.race([ended, sleep(QUIET_MS, false, { ref: false })])) break
    }
    for (const name of names) {
      streams[name].removeAllListeners('data')
      if (begun[name]) onLine(begun[name], name)
    }
  }
}
