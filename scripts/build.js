// Builds dist/ and kubernetes.tar.gz. With --tests, the tests are compiled too and type errors are left to `npm run typecheck`.
import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, createWriteStream, rmSync } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { buildSync } from 'esbuild'
import { build as buildSite } from 'vite'

const CONSOLE = join('services', 'console')

const withTests = process.argv.includes('--tests')

rmSync('dist', { recursive: true, force: true })
execFileSync('node_modules/.bin/tsc', ['--project', withTests ? 'test' : '.'], { stdio: 'inherit' })
// Types for what the package exports.
execFileSync('node_modules/.bin/tsc', ['--project', 'scripts/tsconfig.declarations.json'], { stdio: 'inherit' })

// Scripts, manifests and protocol files are read from beside the module that uses them.
for (const folder of ['services', 'plugins', ...(withTests ? ['test'] : [])]) {
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: (path) => !path.endsWith('.ts') && path !== CONSOLE })
}

// The agent travels to every node as one file.
buildSync({
  entryPoints: ['services/agent/main.ts'],
  outfile: 'dist/services/agent/agent.cjs',
  bundle: true,
  platform: 'node',
  target: 'node20',
  loader: { '.proto': 'text' },
})

await buildSite({ root: CONSOLE, logLevel: 'warn' })

chmodSync('dist/services/cli/main.js', 0o755)

// Uncompressed, since what zlib makes of the same bytes differs between its versions and between processors.
const { packFolder } = await import('../dist/services/packages/archives/pack.js')
await pipeline(
  packFolder('blueprints/kubernetes', { top: 'kubernetes', level: 0 }),
  createWriteStream('kubernetes.tar.gz'),
)
