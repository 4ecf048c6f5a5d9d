// Operations that share one SSH connection, to a server in this process.
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import ssh2 from 'ssh2'
import t, { type Test } from 'tap'
import { withConnection } from '../../../plugins/kit/scripting/connections.ts'
import { newKeyPair } from '../../../plugins/kit/ssh.ts'

/** It takes a connection, and says nothing until it is told to. */
async function slowHost(t: Test) {
  const pair = newKeyPair()
  const sshd = new ssh2.Server({ hostKeys: [pair.private] }, (client) =>
    client.on('authentication', (attempt) => attempt.accept()).on('error', () => {}),
  )
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const arrival = once(server, 'connection').then(([socket]) => socket)
  t.teardown(async () => {
    server.close()
    ;(await arrival).destroy()
  })
  const { port } = server.address() as AddressInfo
  const entry = { address: '127.0.0.1', port, user: 'a', password: 'b', hostKeys: [pair.public] }
  function operation() {
    const life = new AbortController()
    const result = withConnection(entry, life.signal, async () => 'done').catch((error) => error.message)
    return { result, abort: (why: string) => life.abort(new Error(why)) }
  }
  return { operation, arrival, answer: async () => sshd.injectSocket(await arrival) }
}

await t.test("one operation's timeout while they connect is not another's", { timeout: 10_000 }, async (t) => {
  const host = await slowHost(t)
  const [first, second, third] = [host.operation(), host.operation(), host.operation()]
  await host.arrival
  third.abort('the third timed out')
  first.abort('the first timed out')
  t.same([await first.result, await third.result], ['the first timed out', 'the third timed out'])
  await host.answer()
  t.equal(await second.result, 'done')
})

await t.test('a connection that nobody waits for any more is given up', { timeout: 10_000 }, async (t) => {
  const host = await slowHost(t)
  const only = host.operation()
  const closed = once((await host.arrival).resume(), 'close').catch(() => {})
  only.abort('cancelled')
  t.equal(await only.result, 'cancelled')
  await closed
})
