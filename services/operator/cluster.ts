import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { ObjectApi } from '../../plugins/kit/kubernetes/index.ts'
import { type Access, podAccess, readKubeconfig } from '../provider/kube/kubeconfig.ts'
import { Transport } from '../provider/kube/transport.ts'
import type { Environment } from './project/watches.ts'

/** Finds the cluster as kubectl does: by the file given, by KUBECONFIG, in the home folder, or around this pod. */
export async function connect(given: string | undefined, env: Environment): Promise<Transport> {
  const named = given ? [given] : (env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [])
  const wanted = named.length > 0 ? named : [join(homedir(), '.kube/config')]
  const files = wanted.filter((file) => existsSync(file))
  const transport = (access: Access): Transport => new Transport(access, 'slipway-operator')
  if (files[0])
    return transport(await readKubeconfig(files.length > 1 ? '{}' : await readFile(files[0], 'utf8'), files))
  if (named.length === 0 && env.KUBERNETES_SERVICE_HOST) return transport(podAccess(env))
  throw new Error(`There is no kubeconfig at ${wanted.join(' or ')}. Name one with --kubeconfig or KUBECONFIG.`)
}

export function objectsOver(transport: Transport, signal: AbortSignal): ObjectApi {
  return new ObjectApi(async (method, path, content) => {
    const response = await transport.send({ method, path, ...content }, signal)
    return { status: response.statusCode ?? 0, text: await text(response) }
  })
}

/** The namespaces of WATCH_NAMESPACE. None means all. */
export function namespacesIn(list = ''): string[] {
  const namespaces = [...new Set(list.split(',').map((name) => name.trim()))].filter(Boolean)
  const wrong = namespaces.find((name) => !/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name))
  if (wrong) throw new Error(`WATCH_NAMESPACE must list namespaces, with commas between them. '${wrong}' is none.`)
  return namespaces
}
