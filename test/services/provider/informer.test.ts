import t from 'tap'
import { Informer } from '../../../services/provider/kube/informer.ts'
import { NODE } from '../../../services/provider/model/node.ts'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { ManualClock } from '../../support/provider-clocks.ts'
import { silent } from './fixtures.ts'

const node = (name: string, resourceVersion: string) => ({ metadata: { name, resourceVersion } })

await t.test('a broken watch resumes, and an expired one is made good by a list', async (t) => {
  const [clock, life, informer] = [new ManualClock(), new AbortController(), new Informer(NODE)]
  const lists = [
    { version: '2', items: [node('kept', '1'), node('missed', '2')] },
    { version: '9', items: [node('kept', '1'), node('added', '3')] },
  ]
  const seen = []
  const kube = {
    async list() {
      const { version, items } = lists.shift()
      return { version, items: items.map((item) => NODE.trim(item)) }
    },
    async *watch(_kind, version: string) {
      seen.push(`watch from ${version}`)
      if (version === '9') return life.abort()
      if (version === '4') yield { type: 'ERROR', object: { code: 410 } }
      yield { type: 'ADDED', object: node('added', '3') }
      yield { type: 'BOOKMARK', object: node('', '4') }
      throw new Error('socket hang up')
    },
  }
  informer.subscribe(({ name }, { after }) => seen.push(`${after ? '+' : '-'}${name}`))
  const ended = informer.run({ kube, clock, log: silent }, life.signal)
  await clock.advance(MINUTE)
  await ended
  t.strictSame(seen, ['+kept', '+missed', 'watch from 2', '+added', 'watch from 4', '-missed', 'watch from 9'])
})

await t.test('a new object under an old name is told as the end of one and the start of another', async (t) => {
  const informer = new Informer(NODE)
  const listed = (uid: string) => [NODE.trim({ metadata: { name: 'same', uid } })]
  const seen = []
  informer.subscribe((_, { before, after }) => seen.push(`${before?.uid} to ${after?.uid}`))
  for (const uid of ['old', 'old', 'new']) informer.replace(listed(uid), () => true)
  t.strictSame(seen, ['undefined to old', 'old to old', 'old to undefined', 'undefined to new'])
})
