import { copyFileSync, existsSync, renameSync, statSync, truncateSync } from 'node:fs'
import type { Logger } from 'pino'
import { messageOf } from '../../engine/refusal.ts'

const LARGEST_BYTES = 20 * 2 ** 20
const EVERY_MS = 60_000

/** It is copied and emptied, since the manager's providers hold it open too. No line of this process can fall between. */
function rotate(file: string): void {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) < LARGEST_BYTES) return
  if (existsSync(`${file}.1`)) renameSync(`${file}.1`, `${file}.2`)
  copyFileSync(file, `${file}.1`)
  truncateSync(file)
}

/** Keeps a log and its two forerunners. Returns the function that stops that. */
export function keepRotating(file: string, log: Logger): () => void {
  function look(): void {
    try {
      rotate(file)
    } catch (error) {
      log.warn(`${file} was not rotated: ${messageOf(error)}`)
    }
  }
  look()
  const timer = setInterval(look, EVERY_MS)
  return () => clearInterval(timer)
}
