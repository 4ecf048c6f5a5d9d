// A real API server, manager, store and provider process. Only the cloud is simulated, and no kubelet runs.
import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { PROVIDER_NODE_FLAGS } from '../../../services/cli/invocation.ts'
import { inParallel } from '../../../services/provider/runtime/parallel.ts'
import { UNSCHEDULABLE } from '../../services/provider/fixtures.ts'
import { CLUSTER, NETWORK } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin, coreWithoutSsh } from '../../simulation/plugins.ts'
import { MAIN } from '../../support/cli.ts'
import { startControlPlane } from '../../support/control-plane.ts'
import { openManager } from '../../support/manager.ts'
import type { Scope } from '../measure.ts'

const PODS = '/api/v1/namespaces/default/pods'

const STATUS = '/api/v1/namespaces/kube-system/configmaps/slipway-status'

export type Stage = Awaited<ReturnType<typeof openStage>>

/** `delay` is awaited before each request to the cloud. Unless it is `bare`, Kubernetes' controllers run too. */
export async function openStage(
  scope: Scope,
  offerings,
  { bare = true, delay = (_request: string): unknown => undefined } = {},
) {
  const plane = await startControlPlane({ bare })
  scope.teardown(plane.stop)

  /** Emits each request that reaches the cloud, such as `create machine`. */
  const requests = new EventEmitter()
  const cloud = new Cloud({ hasIdempotencyTokens: true, visibilityDelayMs: 0 }, Date.now)
  const simulated = cloudPlugin(
    cloud,
    async (request, effect) => (requests.emit('any', request), requests.emit(request), await delay(request), effect()),
  )
  // A machine that the provider buys is still joining when the benchmark ends.
  const ending = new AbortController()
  const { machine, pool } = coreWithoutSsh.drivers
  const drivers = {
    ...coreWithoutSsh.drivers,
    pool: { ...pool, ensure: async () => ({ offerings }) },
    machine: {
      ...machine,
      async ensure(resource, context) {
        const state = await machine.ensure(resource, context)
        if (resource.spec.purpose && !ending.signal.aborted) await ended
        return state
      },
    },
  }
  const ended = once(ending.signal, 'abort')
  const manager = await openManager(scope, {}, {}, { core: { ...coreWithoutSsh, drivers }, simulated })
  scope.teardown(() => ending.abort())
  const workers = { ...CLUSTER.workers, properties: { ...CLUSTER.workers.properties, max: 5000 } }
  const deployment = await manager.deploy({ node_templates: { network: NETWORK, ...CLUSTER, workers } })
  await deployment.run('install')

  /** As a manager starts it. Resolves with its process id once it has read the cluster and made a first plan. */
  async function startProvider() {
    await plane.call('PATCH', STATUS, { data: { pending: 'unknown' } })
    const token = (await manager.providerOf(deployment.uid)).headers['authentication-token']
    const args = [...PROVIDER_NODE_FLAGS, MAIN, 'provider', '--supervised', '--deployment-id', deployment.id]
    const child = spawn(process.execPath, args, {
      stdio: ['pipe', 'ignore', process.env.TEST_LOG ? 'inherit' : 'ignore'],
    })
    child.stdin.write(`${JSON.stringify({ url: manager.url, token, kubeconfig: plane.kubeconfig('provider') })}\n`)
    scope.teardown(() => child.kill('SIGKILL'))
    while ((await plane.call('GET', STATUS)).data.pending) await sleep(200)
    return child.pid
  }

  return {
    plane,
    manager,
    deployment,
    requests,
    startProvider,
    createPods: (pods: object[]) => inParallel(pods, 32, (pod) => plane.call('POST', PODS, pod)),
    /** In the scheduler's place, so that the clock can start before the write. */
    markUnschedulable: (name: string) => plane.call('PATCH', `${PODS}/${name}/status`, { status: UNSCHEDULABLE }),
  }
}

/** About as large as a Deployment's pod is. */
export function podOf(name: string, app: string, { containers: [container], ...spec }) {
  const env = Array.from({ length: 10 }, (_, index) => ({
    name: `SETTING_${index}`,
    value: `the value of setting ${index} of ${app}`,
  }))
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: app, uid: app, controller: true }]
  return {
    metadata: {
      name,
      labels: { app, 'pod-template-hash': app },
      annotations: { 'example.test/build': app.repeat(10) },
      ownerReferences,
    },
    spec: { ...spec, containers: [{ ...container, env, readinessProbe: { httpGet: { path: '/ready', port: 8080 } } }] },
  }
}
