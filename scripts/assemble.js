// node scripts/assemble.js FOLDER: puts the built package there, with the modules that it needs. It uses no network.
import { execFileSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { copyModules } from './modules.js'

const target = resolve(process.argv[2])
process.chdir(join(import.meta.dirname, '..'))

const listing = execFileSync('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { maxBuffer: 2 ** 26 })
const [{ files }] = Object.values(JSON.parse(listing))
for (const { path } of files) cpSync(path, join(target, path))
copyModules(target)
