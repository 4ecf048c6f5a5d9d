import t from 'tap'
import { folderOf } from '../support/archives.ts'
import { expectedOf, importMapOf, outcomeOf, packageOf, samples, WITH_CORPUS } from '../support/corpus.ts'

t.test("the built-in base types give every real blueprint the same instances as Cloudify's", WITH_CORPUS, async (t) => {
  const scratch = folderOf(t)
  for (const sample of samples().filter(({ kind }) => kind === 'real')) {
    const { result, message } = await outcomeOf(sample, packageOf(sample, scratch), importMapOf(sample, 'built-in'))
    t.strictSame(result?.expansion, expectedOf(sample).expansion, sample.id, { reported: message })
  }
})
