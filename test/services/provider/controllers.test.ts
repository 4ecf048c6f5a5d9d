// Controllers on a cluster that is filled by hand, in which one object must not hold up the rest.
import { Readable } from 'node:stream'
import t from 'tap'
import { SurplusController } from '../../../services/provider/autoscaler/surplus.ts'
import { KubeClient } from '../../../services/provider/kube/client.ts'
import { nodeOf, Scene, silent } from './fixtures.ts'

/** `answer` gives the API server's status and body for a call. */
function contextOf(scene: Scene, answer = (_call) => [200, {}]) {
  const [calls, released, warnings] = [[], [], []]
  const { signal } = new AbortController()
  async function send(call) {
    calls.push(`${call.method} ${call.path}`)
    const [statusCode, body] = answer(call)
    const headers = { 'content-type': 'application/json' }
    return Object.assign(Readable.from([JSON.stringify(body)]), { statusCode, headers })
  }
  Object.assign(scene.ledger, { assertCurrent() {}, release: async ({ name }) => released.push(name) })
  const events = { normal() {}, warning: ({ name }, reason, message) => warnings.push(`${name} ${reason}: ${message}`) }
  const kube = new KubeClient({ send }, signal)
  return { ...scene, kube, events, report: { decide() {} }, log: silent, signal, calls, released, warnings }
}

await t.test(
  "a surplus machine goes though a stranger's Node has its name, but not if it has just joined",
  async (t) => {
    const scene = new Scene({ max: 0 })
    scene.machine('reused', { phase: 'ready', state: { providerId: 'test://reused' } })
    scene.cluster.nodes.put(nodeOf('reused', { providerID: 'other://dead', metadata: { resourceVersion: '1' } }))
    const onServer = (resourceVersion: string) => contextOf(scene, () => [200, { metadata: { resourceVersion } }])

    const changed = onServer('2')
    await t.rejects(new SurplusController(changed, scene.surveyor).reconcile(), { name: 'Outdated' })
    const same = onServer('1')
    await new SurplusController(same, scene.surveyor).reconcile()
    t.strictSame([changed.released, same.released], [[], ['reused']])
  },
)
