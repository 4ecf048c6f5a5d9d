import type { Stats } from 'node:fs'
import { open, stat, writeFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { CsiError, ifMissing } from './errors.ts'
import { run } from './programs.ts'

export const FILESYSTEMS = ['ext4', 'xfs'] as const

export type Filesystem = (typeof FILESYSTEMS)[number]

/** What a disk holds, when it is not blank. */
type Contents = { filesystem: Filesystem } | { other: string }

/** How much of a disk with no known signature is read before it is called blank. */
export type Scrutiny = 'samples' | 'samples of noise' | 'every byte'

const MIB = 2 ** 20
const BLOCK = 4096
/** A block of random bytes has all 256 values, or very nearly. A superblock is mostly zeros. */
const FEWEST_VALUES_IN_NOISE = 240
const APPEAR_WITHIN_MS = 3000
const BLKID = { found: 0, nothing: 2, several: 8 }

const FORMAT_OPTIONS: Record<Filesystem, string[]> = { ext4: ['-q', '-m', '0'], xfs: ['-q'] }

export function isFilesystem(name: string | undefined): name is Filesystem {
  return FILESYSTEMS.some((known) => known === name)
}

/** A cloud can report a disk attached a moment before the kernel shows it. */
export async function awaitDevice(device: string): Promise<Stats> {
  const deadline = performance.now() + APPEAR_WITHIN_MS
  for (;;) {
    const file = await stat(device).catch(ifMissing)
    if (file?.isBlockDevice()) return file
    if (file) throw new CsiError('INVALID_ARGUMENT', `${device} is not a block device.`)
    if (performance.now() > deadline)
      throw new CsiError('NOT_FOUND', `The device ${device} has not appeared on this node.`)
    await sleep(50)
  }
}

export async function sizeOf(device: string): Promise<number> {
  return Number((await run('blockdev', ['--getsize64', device])).output)
}

/** A SCSI disk that has grown keeps its old size until it is asked again. Others have no such file. */
export async function rescan(device: string): Promise<void> {
  const { rdev } = await stat(device)
  const [major, minor] = [(rdev >>> 8) & 0xfff, (rdev & 0xff) | ((rdev >>> 12) & 0xfff00)]
  await writeFile(`/sys/dev/block/${major}:${minor}/device/rescan`, '1', { flag: 'r+' }).catch(ifMissing)
}

/** Undefined only for a disk that was read, and found blank. */
export async function contentsOf(device: string, scrutiny: Scrutiny): Promise<Contents | undefined> {
  const { status, output } = await run('blkid', ['--probe', '--output', 'export', device], Object.values(BLKID))
  if (status === BLKID.several) return { other: 'the signatures of several filesystems' }
  // blkid also finds nothing on a disk that it cannot read, and in data of a kind that it does not know.
  if (status === BLKID.nothing)
    return (await isBlank(device, scrutiny)) ? undefined : { other: 'data of an unknown kind' }
  const type = /^TYPE=(.+)$/m.exec(output)?.[1]
  return isFilesystem(type) ? { filesystem: type } : { other: type ?? 'a partition table' }
}

export async function format(device: string, filesystem: Filesystem): Promise<void> {
  await run(`mkfs.${filesystem}`, [...FORMAT_OPTIONS[filesystem], device])
}

/**
 * Reading a whole disk can take hours. The samples take in the spare superblocks of a filesystem whose beginning has
 * been wiped: ext4 has one at a power of two, and xfs at each quarter of the disk.
 */
function* offsetsToRead(size: number, scrutiny: Scrutiny): Iterable<number> {
  for (let offset = 0; offset < size; offset += scrutiny === 'every byte' ? MIB : offset || MIB) yield offset
  for (const share of [0.25, 0.5, 0.75, 1]) yield Math.max(0, Math.floor(size * share - MIB / 2))
}

async function isBlank(device: string, scrutiny: Scrutiny): Promise<boolean> {
  const size = await sizeOf(device)
  const [zeros, buffer] = [Buffer.alloc(MIB), Buffer.alloc(MIB)]
  const disk = await open(device, 'r')
  try {
    for (const position of offsetsToRead(size, scrutiny)) {
      const { bytesRead } = await disk.read({ buffer, position })
      if (bytesRead === 0 || bytesRead < Math.min(MIB, size - position)) throw new Error(`${device} cannot be read.`)
      const sample = buffer.subarray(0, bytesRead)
      const isZeros = sample.equals(zeros.subarray(0, bytesRead))
      if (!isZeros && !(scrutiny === 'samples of noise' && isNoise(sample))) return false
    }
    return true
  } finally {
    await disk.close()
  }
}

function isNoise(sample: Buffer): boolean {
  for (let at = 0; at + BLOCK <= sample.length; at += BLOCK) {
    if (new Set(sample.subarray(at, at + BLOCK)).size < FEWEST_VALUES_IN_NOISE) return false
  }
  return true
}
