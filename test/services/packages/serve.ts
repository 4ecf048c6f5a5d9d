import { once } from 'node:events'
import { createServer } from 'node:http'

export const LOOPBACK = ['127.0.0.1']

/** A server for one test. A route is a body or a handler; `requests` are those that it has had. */
export async function serve(t, routes, host = '127.0.0.1') {
  const requests = []
  const server = createServer((request, response) => {
    requests.push(request)
    const route = routes[request.url]
    if (typeof route === 'function') route(response)
    else response.writeHead(route === undefined ? 404 : 200).end(route)
  })
  await once(server.listen(0, host), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const { port } = server.address()
  return { url: `http://${host}:${port}`, port, requests }
}
