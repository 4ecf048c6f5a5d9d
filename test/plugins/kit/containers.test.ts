// Tags are resolved against a server that speaks the distribution protocol, with its token exchange.
import { hash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import t from 'tap'
import { refuseDistantAgent } from '../../../plugins/kit/bootstrap/index.ts'
import { loginsFor, resolveTag, tagsIn, withDigests } from '../../../plugins/kit/kubernetes/containers/index.ts'
import { VERSION } from '../../../plugins/sdk/release.ts'

const digestOf = (text: string) => `sha256:${hash('sha256', text)}`

await t.test('a tag is resolved', async (t) => {
  const asked: string[] = []
  const server = createServer(({ method, url, headers }, response) => {
    asked.push(`${method} ${url} ${headers.authorization ?? ''}`.trim())
    const { pathname, searchParams } = new URL(url, origin)
    if (pathname === '/token') {
      const isAllowed =
        !searchParams.get('scope').includes('private') || headers.authorization === `Basic ${btoa('me:pw')}`
      return void response.writeHead(isAllowed ? 200 : 401).end('{"token": "pass"}')
    }
    if (pathname.includes('/moved/')) {
      const location = url.replace('/moved/', '/')
      return void response.writeHead(307, { location: `${origin.replace('127.0.0.1', 'localhost')}${location}` }).end()
    }
    if (headers.authorization !== 'Bearer pass') {
      return void response.writeHead(401, { 'www-authenticate': `Bearer realm="${origin}/token",service="hub"` }).end()
    }
    if (pathname.includes('missing')) return void response.writeHead(404).end()
    response.writeHead(200, pathname.includes('terse') ? {} : { 'docker-content-digest': digestOf(pathname) }).end('{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`
  const origin = `http://${host}`
  const resolve = (tag: string, access = {}) =>
    resolveTag(tag, { mirrors: {}, logins: {}, signal: new AbortController().signal, ...access })

  t.equal(await resolve(`${host}/shop/web:1.4`), digestOf('/v2/shop/web/manifests/1.4'))
  t.notOk(
    asked.some((line) => line.startsWith('GET /v2')),
    'without a pull',
  )
  t.equal(await resolve(`${host}/terse`), digestOf('{}'))
  t.equal(
    await resolve(`${host}/private/web`, { logins: { [host]: 'me:pw' } }),
    digestOf('/v2/private/web/manifests/latest'),
  )
  await t.rejects(resolve(`${host}/private/web`), /wants another login/)
  t.equal(await resolve(`${host}/moved/web:2`), digestOf('/v2/web/manifests/2'))
  await t.rejects(resolve(`${host}/moved/private/web`, { logins: { [host]: 'me:pw' } }), /wants another login/)
  await t.rejects(resolve(`${host}/missing:1`), /has no such image$/)
  await t.rejects(resolve('Not An Image'), /not the name of an image/)

  asked.length = 0
  const mirrored = { mirrors: { 'docker.io': ['http://127.0.0.1:1', `${origin}/`] }, logins: { 'docker.io': 'me:pw' } }
  t.equal(await resolve('nginx', mirrored), digestOf('/v2/library/nginx/manifests/latest'))
  t.notMatch(asked.join(), 'Basic', "a mirror is not shown the registry's login")
})

await t.test('every pod template is pinned, but for what is never pulled', async (t) => {
  const spec = {
    initContainers: [{ image: 'a:1' }],
    containers: [
      { image: 'b' },
      { image: 'c@sha256:00' },
      { image: 'd:1', imagePullPolicy: 'Never' },
      { image: 'slipway.local/busybox:1' },
    ],
    imagePullSecrets: [{ name: 'login' }, { name: 'broken' }],
  }
  const job = {
    metadata: { name: 'job' },
    spec: { jobTemplate: { spec: { template: { spec } } } },
    data: { image: 'e:1' },
  }
  t.same(tagsIn(job), ['b', 'a:1'])
  const pinned = withDigests(job, { 'a:1': 'sha256:11', b: null })
  t.same(tagsIn(pinned), ['b'])
  t.equal(pinned.spec.jobTemplate.spec.template.spec.initContainers[0].image, 'a:1@sha256:11')

  const auths = {
    'https://index.docker.io/v1/': { auth: btoa('me:pw') },
    'r.example.com:5000': { username: 'you', password: 'x' },
  }
  const find = async ({ name }) => ({
    data: { '.dockerconfigjson': btoa(name === 'login' ? JSON.stringify({ auths }) : '{') },
  })
  t.same(await loginsFor(job, { find }), { 'docker.io': 'me:pw', 'r.example.com:5000': 'you:x' })
})

await t.test('no node is built with an agent that is more than a release away', async (t) => {
  const withAgent = (release: string) => refuseDistantAgent('kube', { lock: { get: async () => release } })
  await t.resolves(withAgent(VERSION))
  await t.rejects(withAgent('0.0.1'), {
    kind: 'invalid',
    message: /agent is of Slipway 0.0.1.*slipway clusters upgrade kube/,
  })
  await t.rejects(withAgent('9.3.0'), /Run Slipway 9.3.0/)
})
