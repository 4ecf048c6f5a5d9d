// A registry that has the two images of local's machine image, under any name that ends in theirs.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { currentImage, imageRoot } from '../../plugins/local/image/index.ts'
import { cacheDir } from './cache.ts'

const OCI = 'application/vnd.oci.image'

/** Names under `private/` are served only to `login`, which is `user:password`. */
export async function openRegistry(t: { teardown(step: () => unknown): void }, address: string, login = '') {
  const host = { cacheDir, stateDir: '', progress: () => {} }
  const folder = join(await imageRoot(await currentImage(host), host), 'usr/share/slipway/images')
  const blobs = new Map<string, Buffer>()
  const keep = (kind: string, content: Buffer) => {
    const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`
    blobs.set(digest, content)
    return { mediaType: `${OCI}.${kind}`, digest, size: content.length }
  }
  const manifestOf = (name: string, edition = 1) => {
    const read = (file: string) =>
      execFileSync('tar', ['-xOf', join(folder, `${name}.tar`), file], { maxBuffer: 2 ** 26 })
    const config = JSON.parse(String(read('config.json')))
    config.config.Env.push(`EDITION=${edition}`)
    const parts = {
      config: keep('config.v1+json', Buffer.from(JSON.stringify(config))),
      layers: [keep('layer.v1.tar', read('layer.tar'))],
    }
    const manifest = { schemaVersion: 2, mediaType: `${OCI}.manifest.v1+json`, ...parts }
    return keep('manifest.v1+json', Buffer.from(JSON.stringify(manifest))).digest
  }
  const images = new Map(['pause', 'busybox'].map((name) => [name, manifestOf(name)]))

  const server = createServer(({ url, headers }, response) => {
    if (url.includes('/private/') && headers.authorization !== `Basic ${btoa(login)}`) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="registry"' }).end()
    }
    const [, name, reference = ''] = /([^/]+)\/(?:manifests|blobs)\/([^/?]+)/.exec(url) ?? []
    const digest = reference.startsWith('sha256:') ? reference : images.get(name)
    const blob = blobs.get(digest)
    if (!blob) return void response.writeHead(404).end()
    const about = { 'content-type': `${OCI}.manifest.v1+json`, 'content-length': blob.length }
    response.writeHead(200, { ...about, 'docker-content-digest': digest }).end(blob)
  })
  await once(server.listen(0, address), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return {
    url: `http://${address}:${(server.address() as AddressInfo).port}`,
    digestOf: (name: string) => images.get(name),
    /** Has every tag of the image mean another, whose variable EDITION says so. */
    publish: (name: string, edition: number) => images.set(name, manifestOf(name, edition)),
  }
}

export const startRegistry = async (...given: Parameters<typeof openRegistry>) => (await openRegistry(...given)).url
