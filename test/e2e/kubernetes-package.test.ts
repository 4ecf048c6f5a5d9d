// The package that Cloudify's Kubernetes provider was installed with.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openHome } from '../support/cli.ts'
import { expectedOf, importMapOf, packageOf, samples, WITH_CORPUS } from '../support/corpus.ts'

for (const baseTypes of ['corpus', 'built-in'] as const) {
  t.test(`its five blueprints upload and plan with the ${baseTypes} base types`, WITH_CORPUS, async (t) => {
    const { folder, slipway, service } = openHome(t)
    const five = samples().filter((sample) => sample.package === 'packages/simple-kubernetes-blueprint')
    t.equal(five.length, 5)
    const importMap = join(folder, 'imports.json')
    writeFileSync(importMap, JSON.stringify(importMapOf(five[0], baseTypes)))

    await service('serve', { SLIPWAY_IMPORT_MAP: importMap })
    for (const sample of five) {
      const location = [packageOf(sample, folder), '-n', sample.main, '-b', sample.id]
      await slipway('blueprints', 'upload', ...location)
      const stdout = await slipway('plan', ...location, '-i', JSON.stringify(sample.inputs), '--json')
      for (const [node, count] of Object.entries(expectedOf(sample).expansion.instances)) {
        t.equal(stdout.includes(`"${node}"`), count > 0, `${sample.main}: ${node}`)
      }
    }
  })
}
