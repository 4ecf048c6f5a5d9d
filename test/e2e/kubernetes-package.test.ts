// The package that Cloudify's Kubernetes provider was installed with.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { folderOf } from '../support/archives.ts'
import { slipway, withManager } from '../support/command-line.ts'
import { expectedOf, importMapOf, packageOf, samples, WITH_CORPUS } from '../support/corpus.ts'

for (const baseTypes of ['corpus', 'built-in'] as const) {
  t.test(`its five blueprints upload and plan with the ${baseTypes} base types`, WITH_CORPUS, async (t) => {
    const scratch = folderOf(t)
    const five = samples().filter((sample) => sample.package === 'packages/simple-kubernetes-blueprint')
    t.equal(five.length, 5)
    const settings = { SLIPWAY_HOME: join(scratch, 'home'), SLIPWAY_IMPORT_MAP: join(scratch, 'imports.json') }
    writeFileSync(settings.SLIPWAY_IMPORT_MAP, JSON.stringify(importMapOf(five[0], baseTypes)))

    await withManager(settings, async () => {
      for (const sample of five) {
        const location = [packageOf(sample, scratch), '-n', sample.main, '-b', sample.id]
        await slipway(settings, 'blueprints', 'upload', ...location)
        const { stdout } = await slipway(settings, 'plan', ...location, '-i', JSON.stringify(sample.inputs), '--json')
        for (const [node, count] of Object.entries(expectedOf(sample).expansion.instances)) {
          t.equal(stdout.includes(`"${node}"`), count > 0, `${sample.main}: ${node}`)
        }
      }
    })
  })
}
