import t from 'tap'
import { ONE_NODE, openManager } from '../../support/manager.ts'

t.test("no parameter that an upgrade ignores lets it use another user's private blueprint", async (t) => {
  const { member } = await openManager(t)
  const [ann, bob] = [await member('ann', 'user'), await member('bob', 'user')]
  await ann.upload('hers', ONE_NODE, { visibility: 'private' })
  await bob.deploy('his')
  for (const ignored of [{}, { refresh_lock: 'neither' }]) {
    const parameters = { blueprint_id: 'hers', ...ignored }
    await t.rejects(
      bob.executions.start({
        deployment_id: 'his',
        workflow_id: 'upgrade_cluster',
        parameters,
        allow_custom_parameters: true,
      }),
      { message: "Blueprint 'hers' was not found." },
    )
  }
})
