import type { MixedImage } from '../../client/index.ts'
import { type Kubernetes, pagesOf } from './kubernetes.ts'

type Container = { name: string; image: string }
type Status = { name: string; imageID?: string }

type Pod = {
  metadata: { namespace: string; name: string }
  spec: { containers: Container[]; initContainers?: Container[] }
  status?: { containerStatuses?: Status[]; initContainerStatuses?: Status[] }
}

function runningIn({ spec, status = {} }: Pod): { image: string; digest: string }[] {
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])]
  return [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ name, image }) => {
    const [digest] = /sha256:[\da-f]+$/.exec(statuses.find((one) => one.name === name)?.imageID ?? '') ?? []
    return digest && !image.includes('@') ? [{ image, digest }] : []
  })
}

/** The tags that mean one image to some pods, and another to others. */
export async function mixedImagesIn(kubernetes: Kubernetes): Promise<MixedImage[]> {
  const byTag = new Map<string, Map<string, MixedImage['digests'][number]>>()
  for await (const running of pagesOf<Pod>(kubernetes, '/api/v1/pods', { fieldSelector: 'status.phase=Running' })) {
    const { namespace, name } = running.metadata
    for (const { image, digest } of runningIn(running)) {
      const digests = byTag.get(image) ?? new Map()
      const { containers = 0, pod = `${namespace}/${name}` } = digests.get(digest) ?? {}
      byTag.set(image, digests.set(digest, { digest, containers: containers + 1, pod }))
    }
  }
  return [...byTag]
    .filter(([, { size }]) => size > 1)
    .map(([image, digests]) => ({ image, digests: [...digests.values()] }))
}
