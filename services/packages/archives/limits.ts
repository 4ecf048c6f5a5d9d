export const ARCHIVE_LIMITS = {
  archiveBytes: 4 * 2 ** 30,
  unpackedBytes: 16 * 2 ** 30,
  /** An archive may grow this many times over, or to `alwaysAllowedBytes` if that is more. */
  growth: 100,
  alwaysAllowedBytes: 256 * 2 ** 20,
  entries: 100_000,
  pathSegments: 100,
  pathBytes: 2048,
} as const

export function unpackedLimit(archiveBytes: number): number {
  const { unpackedBytes, growth, alwaysAllowedBytes } = ARCHIVE_LIMITS
  return Math.min(unpackedBytes, Math.max(alwaysAllowedBytes, archiveBytes * growth))
}
