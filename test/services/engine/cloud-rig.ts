import type { Test } from 'tap'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin, coreWithoutSsh } from '../../simulation/plugins.ts'
import { type Backing, openRig } from '../../support/rig.ts'

/** The portable types on the simulated cloud, which here fails only the requests that a test tells it to. */
export async function cloudRig(t: Test, backing: Backing) {
  const cloud = new Cloud({ hasIdempotencyTokens: false, visibilityDelayMs: 0 }, Date.now)
  const faults = new Map<string, Error>()
  const requests: string[] = []
  const simulated = cloudPlugin(cloud, async (request, effect) => {
    requests.push(request)
    if (faults.has(request)) throw faults.get(request)
    return effect()
  })
  const rig = await openRig(backing, { core: coreWithoutSsh, simulated }, { taskRetries: 0 })
  t.teardown(() => rig.close())
  t.beforeEach(() => {
    cloud.things.clear()
    faults.clear()
  })

  async function install(nodes: object) {
    const deployment = await rig.deploy({ node_templates: nodes })
    await deployment.run('install')
    return deployment
  }
  const kinds = () => [...cloud.things.values()].map(({ kind }) => kind).sort()
  return { ...rig, cloud, faults, requests, install, kinds }
}
