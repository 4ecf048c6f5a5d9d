import { readFileSync } from 'node:fs'

/** package.json is the one place that names it. */
export const VERSION: string = JSON.parse(
  readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'),
).version

/** What is recorded with no version comes from this release. */
export const FIRST_VERSION = '0.1.0'

const partsOf = (version: string): number[] => version.split('.').map((part) => Number.parseInt(part, 10))

/** Negative when `one` is the earlier. */
export function compareVersions(one: string, other: string): number {
  const theirs = partsOf(other)
  return (
    partsOf(one)
      .map((part, at) => part - (theirs[at] ?? 0))
      .find(Boolean) ?? 0
  )
}

/** A release is a minor version. The first of a major version is next to any of the one before. */
export function areNeighbours(one: string, other: string): boolean {
  const [[major = 0, minor = 0] = [], [laterMajor, laterMinor = 0] = []] = [one, other]
    .sort(compareVersions)
    .map(partsOf)
  return laterMajor === major ? laterMinor - minor <= 1 : laterMajor === major + 1 && laterMinor === 0
}

/** Raised when a release writes Kubernetes objects that an earlier one would misread. */
const OBJECT_FORMAT = 1
const FORMAT = 'slipway.io/format'
const WRITER = 'slipway.io/written-by'

/** The annotations of each object that a provider or an operator manages. They never say who owns it. */
export const FORMAT_MARKS: Record<string, string> = { [FORMAT]: String(OBJECT_FORMAT), [WRITER]: VERSION }

export const hasFormat = (annotations: Record<string, string> = {}): boolean => FORMAT in annotations

/** Why this release must leave the object with these annotations as it is, if it must. */
export function formatFault(annotations: Record<string, string> = {}): string | undefined {
  const format = Number(annotations[FORMAT])
  return format > OBJECT_FORMAT ? tooNew({ format, readable: OBJECT_FORMAT, writer: annotations[WRITER] }) : undefined
}

/** Completes a sentence whose subject is what was written. */
export function tooNew(found: { format: number; readable: number; writer: string | undefined }): string {
  const writer = found.writer ? `Slipway ${found.writer.slice(0, 40)}` : 'a later Slipway'
  return (
    `was written by ${writer}, in format ${found.format}. This is ${VERSION}, which reads up to format ` +
    `${found.readable}, and so changes nothing. Run ${found.writer ? `${writer} or later` : 'that release'}.`
  )
}
