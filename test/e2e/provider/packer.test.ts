import t from 'tap'
import { judgePlan } from './judge.ts'
import { stories } from './world.ts'

const story = await stories(t)

for (let seed = 1; seed <= 4; seed++)
  await story(`the scheduler agrees with the plan for seed ${seed}`, (t, world) => judgePlan(t, world, seed))
