import { z } from 'zod'
import type { DeploymentContext } from '../../../sdk/index.ts'
import type { AnyObject, ObjectApi } from '../index.ts'
import { type Digests, pullSecretsIn, tagsIn } from './pods.ts'
import { DOCKER_HUB, type Logins } from './registry.ts'

export { type Digests, tagsIn, withDigests } from './pods.ts'
export { type Mirrors, resolveTag } from './registry.ts'

const DockerConfig = z.object({
  auths: z.record(z.string(), z.object({ auth: z.string(), username: z.string(), password: z.string() }).partial()),
})

/** The name of a tag's entry in a deployment's lock. */
export const entryOf = (tag: string): string => `container/${tag}`

export const unresolved = (tag: string, reason: string): string =>
  `The image ${tag} is not locked, so nodes may pull different ones: ${reason}. Name it by its digest, or let Slipway reach its registry.`

type Resolver = { resolve: (tag: string) => Promise<string>; warn: (message: string) => void }

/** A tag that cannot be resolved is locked as that, or a later repair would roll its pods onto whatever it means then. */
export async function lockTags(
  object: unknown,
  { lock, signal }: Pick<DeploymentContext, 'lock' | 'signal'>,
  { resolve, warn }: Resolver,
): Promise<Digests> {
  const digests: Digests = {}
  for (const tag of tagsIn(object)) {
    digests[tag] = await lock.pin(entryOf(tag), () =>
      resolve(tag).catch((error: Error) => {
        signal.throwIfAborted()
        warn(unresolved(tag, error.message))
        return null
      }),
    )
  }
  return digests
}

function loginsOf(secret: AnyObject | undefined): [string, string][] {
  const { auths } = DockerConfig.parse(JSON.parse(atob(Object(secret).data['.dockerconfigjson'])))
  return Object.entries(auths).map(([url, { auth, username, password }]) => [
    url.replace(/^https?:\/\/|\/.*/g, '').replace(/^(index|registry-1)\.docker\.io$/, DOCKER_HUB),
    auth ? Buffer.from(auth, 'base64').toString() : `${username}:${password}`,
  ])
}

/** Those of the object's own `imagePullSecrets`. One that cannot be read is passed over, as a kubelet does. */
export async function loginsFor(object: Pick<AnyObject, 'metadata'>, api: ObjectApi): Promise<Logins> {
  const { namespace = 'default' } = object.metadata
  const read = (name: string): Promise<[string, string][]> =>
    api
      .find({ apiVersion: 'v1', kind: 'Secret', name, namespace })
      .then(loginsOf)
      .catch(() => [])
  return Object.fromEntries((await Promise.all(pullSecretsIn(object).map(read))).flat())
}
