import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { ADMIN_KUBECONFIG, ClusterApi } from '../kit/bootstrap/cluster-api.ts'
import { narrowKubeconfig } from '../kit/bootstrap/kubeconfig.ts'
import { changeKept } from '../kit/kept.ts'
import { ObjectApi, ObjectProperties, OPERATED_LABEL, wantedObject } from '../kit/kubernetes/index.ts'
import { validate } from '../kit/validate.ts'
import { type Json, type Operation, type OperationContext, type Plugin, PluginError } from '../sdk/index.ts'
import { pinsOf } from './images.ts'
import { apply, checkStatus, findDrift, remove, type Subject } from './object.ts'

const Properties = ObjectProperties.extend({ timeout: z.number().positive() })

/** Undefined when the object is an operator's to apply. */
async function kubeconfigOf(given: string | undefined, context: OperationContext): Promise<string | undefined> {
  if (given !== undefined) return narrowKubeconfig(given, undefined)
  if ((await context.labels()).some(({ key }) => key === OPERATED_LABEL)) return undefined
  const own = await context.kept.get<string>(ADMIN_KUBECONFIG)
  if (own) return own.value
  throw new PluginError(
    'invalid',
    'The object has no cluster. Give it a `kubeconfig` or a relationship to a cluster, or run the blueprint with `slipway operator run`.',
  )
}

const operation = (work: (subject: Subject) => Promise<Json | void>, { withoutCluster = false } = {}): Operation => ({
  async run(_inputs, context) {
    const properties = validate(Properties, await context.instance.properties(), 'properties')
    const kubeconfig = await kubeconfigOf(properties.kubeconfig, context).catch((error: unknown) => {
      // What was never applied can be uninstalled, whatever kept it from its cluster.
      if (withoutCluster && !context.instance.runtimeProperties.applied) return undefined
      throw error
    })
    if (kubeconfig === undefined) return null
    // Another manager may have a deployment of the same name.
    const token = await changeKept<string>(context.kept, 'kubernetes/owner', (known) => known ?? randomUUID())
    const owner = `${context.deploymentId}/${context.instance.id}/${token}`
    return ClusterApi.as(kubeconfig, context.signal, async (cluster) => {
      const api = new ObjectApi(cluster.exchange)
      const wanted: Subject['wanted'] = async () => {
        const object = wantedObject(properties)
        return object && api.place(object, 'default')
      }
      const patienceMs = properties.timeout * 1000
      return (await work({ api, owner, wanted, waits: properties.wait, patienceMs, context })) ?? null
    })
  },
})

/** The operations of `slipway.nodes.KubernetesObject`. */
export const plugin: Plugin = {
  operations: {
    apply: operation(apply),
    check_status: operation(checkStatus),
    check_drift: operation(findDrift),
    delete: operation(remove, { withoutCluster: true }),
  },
  pinsOf,
}
