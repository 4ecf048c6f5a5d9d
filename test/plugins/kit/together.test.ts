import { setImmediate as nextTurn } from 'node:timers/promises'
import t from 'tap'
import { inLanes } from '../../../plugins/kit/together.ts'

await t.test('results keep their order, and only so many are under way at once', async (t) => {
  let [busy, busiest] = [0, 0]
  const results = await inLanes(2, [5, 1, 2, 1], async (turns) => {
    busiest = Math.max(busiest, ++busy)
    for (let turn = 0; turn < turns; turn++) await nextTurn()
    busy--
    return turns * 10
  })
  t.strictSame([results, busiest], [[50, 10, 20, 10], 2])
})

await t.test('a failure waits for what is under way, and nothing more starts', async (t) => {
  const ended: string[] = []
  const work = async (name: string) => {
    if (name === 'bad') throw new Error(name)
    await nextTurn()
    ended.push(name)
  }
  await t.rejects(inLanes(2, ['slow', 'bad', 'late'], work), { message: 'bad' })
  t.strictSame(ended, ['slow'])
})
