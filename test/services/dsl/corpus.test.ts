import t from 'tap'
import { folderOf } from '../../support/archives.ts'
import { agrees, importMapOf, outcomeOf, packageOf, samples, WITH_CORPUS } from '../../support/corpus.ts'

t.test("every blueprint of the corpus is read as Cloudify's parser reads it", WITH_CORPUS, async (t) => {
  const scratch = folderOf(t)
  for (const sample of samples()) {
    agrees(t, sample, await outcomeOf(sample, packageOf(sample, scratch), importMapOf(sample, 'corpus')))
  }
})
