import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openHome } from '../support/cli.ts'
import { agrees, importMapOf, packageOf, samples, WITH_CORPUS } from '../support/corpus.ts'

t.test('`blueprints inspect` prints what Cloudify made of the corpus, with no manager', WITH_CORPUS, async (t) => {
  const { folder: scratch, attempt } = openHome(t, { CI: 'true' })
  const [map, inputs] = [join(scratch, 'imports.json'), join(scratch, 'inputs.json')]
  const run = (...args) => attempt(['blueprints', ...args, '--import-map', map])

  for (const sample of samples()) {
    const root = packageOf(sample, scratch)
    const stored = Object.entries<string>(sample.blueprints ?? {}).map(([id, main]) => [
      `blueprint:${id}`,
      join(root, main),
    ])
    writeFileSync(map, JSON.stringify({ ...importMapOf(sample, 'corpus'), ...Object.fromEntries(stored) }))
    writeFileSync(inputs, JSON.stringify(sample.inputs))
    const main = join(root, sample.main)
    const { code, stdout, stderr } = await run('inspect', main, '-i', inputs, '--json')
    if (code === 0) agrees(t, sample, { result: JSON.parse(stdout) })
    else {
      const stage = (await run('validate', main)).code === 0 ? 'deploy' : 'parse'
      agrees(t, sample, { stage, message: stdout + stderr })
    }
  }
})
