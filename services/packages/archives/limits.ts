export const ARCHIVE_LIMITS = {
  archiveBytes: 4 * 2 ** 30,
  unpackedBytes: 16 * 2 ** 30,
  /** An archive may grow this many times over, and by `freeBytes` besides. */
  growth: 100,
  freeBytes: 256 * 2 ** 20,
  /** Less, because this much takes as long to decode. */
  freeBzip2Bytes: 32 * 2 ** 20,
  entries: 50_000,
  pathSegments: 100,
  pathBytes: 2048,
} as const

/** What so many bytes of an archive may unpack to. */
export function unpackedLimit(archiveBytes: number, freeBytes: number = ARCHIVE_LIMITS.freeBytes): number {
  return Math.min(ARCHIVE_LIMITS.unpackedBytes, freeBytes + archiveBytes * ARCHIVE_LIMITS.growth)
}
