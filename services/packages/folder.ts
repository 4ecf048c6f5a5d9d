import { realpathSync, statSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { PackageError, reasonOf } from './errors.ts'
import { isLitter, isWithin, readText } from './files.ts'

const LISTED_LEVELS = 3

/** A folder that nothing is read from outside of, whatever its paths and links say. Paths are relative, with slashes. */
export class Folder {
  readonly #root: string

  constructor(root: string) {
    try {
      this.#root = realpathSync(root)
    } catch (error) {
      throw new PackageError(`cannot read ${root}: ${reasonOf(error)}`)
    }
  }

  has(path: string): boolean {
    return this.#find(path) === 'file'
  }

  /** Undefined when there is no such file. */
  async read(path: string): Promise<string | undefined> {
    const found = this.#find(path)
    if (found === 'outside') {
      throw new PackageError('it is outside the package; copy it in, or name it in an import map')
    }
    return found && readText(join(this.#root, path))
  }

  /** The YAML files near the top, shallowest first. */
  async yamlFiles(): Promise<string[]> {
    const files: string[] = []
    const folders = ['']
    for (const folder of folders) {
      const entries = await readdir(join(this.#root, folder), { withFileTypes: true }).catch(() => [])
      for (const entry of entries.filter(({ name }) => !name.startsWith('.') && !isLitter(name))) {
        const path = posix.join(folder, entry.name)
        if (entry.isDirectory() && path.split('/').length < LISTED_LEVELS) folders.push(path)
        else if (/\.ya?ml$/i.test(path)) files.push(path)
      }
    }
    return files
  }

  #find(path: string): 'file' | 'outside' | undefined {
    const full = join(this.#root, path)
    if (!isWithin(this.#root, full)) return 'outside'
    try {
      if (!statSync(full, { throwIfNoEntry: false })?.isFile()) return undefined
      return isWithin(this.#root, realpathSync(full)) ? 'file' : 'outside'
    } catch {
      // Not a path that this system can have, such as a plugin's task of 300 characters.
      return undefined
    }
  }
}
