import { once } from 'node:events'
import { createServer, request } from 'node:http'
import t from 'tap'
import { ApiProxy } from '../../../services/operator/roles/proxy.ts'

await t.test('a connection that is reset in the middle of an answer ends only that answer', async (t) => {
  const api = createServer((_, response) => response.write('the first line of a log'))
  await once(api.listen(0, '127.0.0.1'), 'listening')
  const start = (path, options) => request(`http://127.0.0.1:${api.address().port}${path}`, options)
  const proxy = await ApiProxy.open({ authenticated: async () => start })
  t.teardown(() => {
    proxy.close()
    api.close()
  })
  await proxy.lend({ owner: {} }, async ({ kubeconfig }) => {
    const connected = once(api, 'connection')
    const answer = await fetch(`${JSON.parse(kubeconfig).clusters[0].cluster.server}/logs`)
    const [socket] = await connected
    socket.resetAndDestroy()
    await t.rejects(answer.text())
  })
})
