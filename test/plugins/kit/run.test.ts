import t from 'tap'
import { findProgram, run } from '../../../plugins/kit/run.ts'

const signal = new AbortController().signal

await t.test('arguments and input stay text', async (t) => {
  t.equal(await run('printf', ['%s', '$(id); *'], { signal }), '$(id); *')
  t.equal(await run('cat', [], { signal, input: 'é'.repeat(100_000) }), 'é'.repeat(100_000))
  t.equal(await run('true', [], { signal, input: 'x'.repeat(1_000_000) }), '', 'a program need not read its input')
})

await t.test('a failure says how, and never quotes the input', async (t) => {
  const error = await run('sh', ['-c', 'echo why >&2; exit 3'], { signal, input: 'hunter2' }).catch((error) => error)
  t.equal(error.message, '`sh -c echo why >&2; exit 3` exited with status 3: why')
  await t.rejects(run('sh', ['-c', 'kill -9 $$'], { signal }), /was killed by SIGKILL/)
  await t.rejects(run('no-such-program', [], { signal }), /no-such-program: it is not installed/)
})

await t.test('an abort ends the program, and is what is thrown', async (t) => {
  const life = new AbortController()
  const running = run('sleep', ['600'], { signal: life.signal })
  life.abort(new Error('cancelled'))
  await t.rejects(running, { message: 'cancelled' })
  await t.rejects(run('true', [], { signal: life.signal }), { message: 'cancelled' })
})

await t.test('programs are sought in the system folders too, and never in a relative one', async (t) => {
  t.intercept(process, 'env', { value: { PATH: '.' } })
  t.match(await findProgram('ldconfig'), /sbin\/ldconfig$/)
  const cwd = process.cwd()
  t.teardown(() => process.chdir(cwd))
  process.chdir('/bin')
  t.equal(await findProgram('echo'), undefined)
})
