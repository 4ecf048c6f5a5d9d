import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { folderOf } from '../support/archives.ts'
import { slipway } from '../support/command-line.ts'
import { agrees, importMapOf, packageOf, samples, WITH_CORPUS } from '../support/corpus.ts'

t.test('`blueprints inspect` prints what Cloudify made of the corpus, with no manager', WITH_CORPUS, async (t) => {
  const scratch = folderOf(t)
  const [map, inputs] = [join(scratch, 'imports.json'), join(scratch, 'inputs.json')]
  const run = (...args) => slipway({ SLIPWAY_HOME: scratch }, 'blueprints', ...args, '--import-map', map)

  for (const sample of samples()) {
    const root = packageOf(sample, scratch)
    const stored = Object.entries<string>(sample.blueprints ?? {}).map(([id, main]) => [
      `blueprint:${id}`,
      join(root, main),
    ])
    writeFileSync(map, JSON.stringify({ ...importMapOf(sample, 'corpus'), ...Object.fromEntries(stored) }))
    writeFileSync(inputs, JSON.stringify(sample.inputs))
    const main = join(root, sample.main)
    try {
      agrees(t, sample, { result: JSON.parse((await run('inspect', main, '-i', inputs, '--json')).stdout) })
    } catch ({ stdout, stderr }) {
      const stage = await run('validate', main).then(
        () => 'deploy',
        () => 'parse',
      )
      agrees(t, sample, { stage, message: stdout + stderr })
    }
  }
})
