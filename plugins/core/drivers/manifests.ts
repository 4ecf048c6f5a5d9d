import { readFile } from 'node:fs/promises'
import { ClusterApi, parseManifests } from '../../kit/bootstrap/index.ts'
import type { DeploymentContext } from '../../sdk/index.ts'

type Manifests = 'provider' | 'storage' | 'snapshot-types' | 'snapshot-class' | 'metrics-server' | 'attached'

export function readManifests(name: Manifests): Promise<string> {
  return readFile(new URL(`../manifests/${name}.yaml`, import.meta.url), 'utf8')
}

export async function admitProvider(context: DeploymentContext): Promise<void> {
  const manifests = parseManifests(await readManifests('provider'))
  await ClusterApi.use(context, (api) => Promise.all(manifests.map((manifest) => api.apply(manifest))))
}
