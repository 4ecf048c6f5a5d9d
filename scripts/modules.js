import { cpSync, existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'

/** Copies the installed modules that Slipway needs to run, as package-lock.json has them. */
export function copyModules(target) {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'))
  for (const [path, { dev }] of Object.entries(packages)) {
    if (!path || dev || !existsSync(path)) continue
    // The modules within it are listed by themselves, and a compiler's objects are of no more use.
    const filter = (file) => file !== join(path, 'node_modules') && basename(file) !== 'obj.target'
    cpSync(path, join(target, path), { recursive: true, filter })
  }
}
