// What the provider has learnt of an object goes when the object does.
import { setImmediate as turn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import t from 'tap'
import { ExternalController } from '../../../services/provider/autoscaler/external/controller.ts'
import { podOf, Scene, silent } from './fixtures.ts'

setFlagsFromString('--expose-gc')
const gc = runInNewContext('gc')

/** A weak reference holds until the turn in which it was last used has ended. */
async function isCollected(reference: WeakRef<object>) {
  await turn()
  gc()
  return reference.deref() === undefined
}

await t.test('pods share what they have in common, for just as long as any of them is there', async (t) => {
  const { pods } = new Scene().cluster
  for (const name of ['a', 'b']) pods.put(podOf(name, { cpu: '123m' }))
  const shape = new WeakRef(pods.get('default/a').shape)
  pods.delete('default/a')
  t.notOk(await isCollected(shape))
  t.ok(podOf('c', { cpu: '123m' }).shape === shape.deref())
  pods.delete('default/b')
  t.ok(await isCollected(shape))
})

await t.test('nothing is kept of a pod that comes after its DaemonSet has gone', async (t) => {
  const scene = new Scene()
  scene.daemonSet('logs')
  scene.cluster.daemonSets.delete('logs')
  const ownerReferences = [{ controller: true, kind: 'DaemonSet', uid: 'logs' }]
  scene.pods('logs', 1, { cpu: '321m', metadata: { ownerReferences } })
  const shape = new WeakRef(scene.cluster.pods.get('default/logs-new-0').shape)
  scene.cluster.pods.delete('default/logs-new-0')
  t.ok(await isCollected(shape))
  t.strictSame(scene.wouldBuy('type'), [])
})

await t.test('a pool starts afresh under the name of one that was removed', async (t) => {
  const scene = new Scene()
  scene.node('cramped', { cpu: '700m' })
  const absent = scene.machine('absent', { failure: { message: 'it hangs' } })
  scene.surveyor.outages.noteNoShow({ pool: scene.pool, machine: absent })
  scene.cluster.nodes.delete('cramped')
  for (const key of ['cramped', 'absent', 'workers']) scene.ledger.rows.delete(key)
  scene.addPool('workers')
  scene.pods('web', 5, { cpu: '800m' })
  t.equal(scene.wouldBuy('type').length, 5)
})

await t.test("each failure to serve Cluster Autoscaler's hooks does not add a listener", async (t) => {
  const scene = new Scene({}, { externalAutoscaler: { port: 1 } })
  const subscriptions = t.capture(scene.cluster.nodes, 'subscribe')
  const nonsense = Buffer.from('no key')
  const kube = { get: async () => ({ key: nonsense, certificate: nonsense, peer: nonsense }) }
  const controller = new ExternalController(
    { cluster: scene.cluster, ledger: scene.ledger, kube, log: silent, signal: new AbortController().signal },
    scene,
  )
  for (let attempt = 0; attempt < 3; attempt++) await t.rejects(controller.reconcile())
  t.equal(subscriptions().length, 1)
})
