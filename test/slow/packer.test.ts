import t from 'tap'
import { judgePlan } from '../e2e/provider/judge.ts'
import { stories } from '../e2e/provider/world.ts'

const story = await stories(t)

for (let seed = 5; seed <= 60; seed++)
  await story(`the scheduler agrees with the plan for seed ${seed}`, (t, world) => judgePlan(t, world, seed))
