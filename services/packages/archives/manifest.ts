import { PackageError } from '../errors.ts'
import { isLitter, megabytes } from '../files.ts'
import type { Entry } from './entries.ts'
import { ARCHIVE_LIMITS } from './limits.ts'

/** Decides, from names and sizes alone, which entries of an archive may be written, and where. */
export class Manifest {
  /** From path to target. They are made last, so that nothing is ever written through one. */
  readonly symlinks = new Map<string, string>()
  readonly #kinds = new Map<string, 'file' | 'folder' | 'symlink'>()
  readonly #byteLimit: number
  #bytes = 0
  #entries = 0

  constructor(byteLimit: number) {
    this.#byteLimit = byteLimit
  }

  /** The entry's path inside the archive's folder. Undefined if there is nothing to write for it now. */
  admit(entry: Entry): { path: string; original?: string } | undefined {
    const segments = segmentsOf(entry.name, entry)
    this.#count(entry)
    if (segments.length === 0 || segments.some(isLitter)) return undefined
    if (entry.kind === 'special') throw refusal(entry, 'is not a file, a folder or a link')
    const path = segments.join('/')
    const { linkTarget = '' } = entry
    const original = entry.kind === 'hardlink' ? segmentsOf(linkTarget, entry).join('/') : undefined
    if (original !== undefined && this.#kinds.get(original) !== 'file') {
      throw refusal(entry, 'links to a file that is not in the package')
    }
    for (let depth = 1; depth < segments.length; depth++) {
      this.#claim(segments.slice(0, depth).join('/'), 'folder', entry)
    }
    this.#claim(path, entry.kind === 'hardlink' ? 'file' : entry.kind, entry)
    if (entry.kind !== 'symlink') return original === path ? undefined : { path, original }
    checkSymlink(entry.name, segments.length - 1, linkTarget)
    this.symlinks.set(path, linkTarget.normalize())
    return undefined
  }

  /** The folder that holds everything, or an empty string if there is no such folder. */
  finish(): string {
    const [top, ...others] = [...this.#kinds.keys()].filter((path) => !path.includes('/'))
    if (top === undefined) throw new PackageError('it is empty')
    if (others.length > 0 || this.#kinds.get(top) !== 'folder') return ''
    // The package starts one level down, and so its links have one level less to climb.
    for (const [path, target] of this.symlinks) checkSymlink(path, path.split('/').length - 2, target)
    return top
  }

  #count(entry: Entry): void {
    this.#bytes += entry.size
    if (this.#bytes > this.#byteLimit) {
      const limit = megabytes(this.#byteLimit)
      throw refusal(entry, `takes it past ${limit} unpacked, the limit for an archive of this size`)
    }
    if (Math.max(++this.#entries, this.#kinds.size) > ARCHIVE_LIMITS.entries) {
      throw refusal(entry, `takes it past the limit of ${ARCHIVE_LIMITS.entries} entries`)
    }
  }

  #claim(path: string, kind: 'file' | 'folder' | 'symlink', entry: Entry): void {
    const earlier = this.#kinds.get(path) ?? kind
    if (earlier !== kind) throw refusal(entry, `needs '${path}' to be a ${kind}, but it is a ${earlier}`)
    this.#kinds.set(path, kind)
  }
}

/**
 * Refuses a link that climbs more than `depth` folders. One that climbs after it has descended is refused too:
 * what it descended into may be another link, and then its text does not tell where it ends.
 */
export function checkSymlink(name: string, depth: number, target: string): void {
  const steps = target.split('/').filter((step) => step !== '' && step !== '.')
  const climbs = steps.lastIndexOf('..') + 1
  const sound =
    /^[^/\0][^\0]*$/.test(target) && climbs <= depth && steps.slice(0, climbs).every((step) => step === '..')
  if (sound) return
  throw refusal({ name }, `is a link to ${quoted(target)}, which may leave the package; put the file itself there`)
}

function segmentsOf(name: string, entry: Entry): string[] {
  // Windows tools write backslashes. macOS writes an accent apart from its letter, which no one types.
  const segments = name
    .normalize()
    .split(/[/\\]/)
    .filter((segment) => segment !== '' && segment !== '.')
  if (/^(?:[/\\]|[a-z]:[/\\])/i.test(name) || segments.includes('..')) {
    throw refusal(entry, "leaves the package's folder; pack it again with paths relative to that folder")
  }
  const { pathSegments, pathBytes } = ARCHIVE_LIMITS
  if (segments.length > pathSegments || Buffer.byteLength(name) > pathBytes || name.includes('\0')) {
    throw refusal(entry, `is not a path of at most ${pathSegments} levels and ${pathBytes} bytes`)
  }
  return segments
}

function quoted(name: string): string {
  return `'${name.slice(0, 200).replace(/\p{Cc}/gu, '?')}'`
}

export function refusal({ name }: Pick<Entry, 'name'>, why: string): PackageError {
  return new PackageError(`the entry ${quoted(name)} ${why}`)
}
