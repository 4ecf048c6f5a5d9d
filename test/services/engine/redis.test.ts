import { once } from 'node:events'
import { connect, createServer, type Socket } from 'node:net'
import t from 'tap'
import { redisQueue } from '../../../services/engine/queue/redis.ts'
import { startRedis } from '../../support/databases.ts'
import { freePorts } from '../../support/ports.ts'
import { until } from '../../support/until.ts'

t.test('each outage of Redis is logged, though it fails as the last one did', async (t) => {
  const [redis, [port]] = [await startRedis(), await freePorts(1)]
  const sockets: Socket[] = []
  const line = createServer((socket) => {
    const onward = connect(Number(new URL(redis.url).port), '127.0.0.1')
    for (const end of [socket, onward]) sockets.push(end.on('error', () => {}))
    socket.pipe(onward).pipe(socket)
  })
  const warnings: string[] = []
  const log = { warn: (text: string) => warnings.push(text) }
  const queue = redisQueue({ url: `redis://127.0.0.1:${port}`, managerId: 'test', concurrency: 1, log })
  t.teardown(() => queue.close().then(() => redis.stop()))

  await until(() => warnings.length > 0)
  await once(line.listen(port, '127.0.0.1'), 'listening')
  let isHeard = false
  queue.subscribe('keys', () => (isHeard = true))
  await until(() => sockets.length >= 6)
  await until(() => isHeard || queue.publish('keys'), { everyMs: 200 })

  warnings.length = 0
  line.close()
  for (const socket of sockets) socket.end()
  await until(() => warnings.length > 0, { deadlineMs: 5000 })
  t.match(warnings[0], /Redis failed/)
})
