import t from 'tap'
import { plugin } from '../../../plugins/local/index.ts'

const signal = new AbortController().signal
const open = (settings = {}) => plugin.openIaas(settings, { stateDir: '/nonexistent', cacheDir: '/nonexistent' })

await t.test('machine types are sold in every zone, and a larger one costs more', async (t) => {
  const [small, large] = await open({ zones: ['a', 'b'] }).catalog.machineTypes(['small', 'large'], signal)
  t.has(small, { cpus: 1, memoryMiB: 1024, zones: ['a', 'b'] })
  t.ok(large.pricePerHour > small.pricePerHour)
})

await t.test('a wrong name or setting says what would be right', async (t) => {
  await t.rejects(open().catalog.machineTypes(['tiny'], signal), { kind: 'invalid', message: /The types are: small, / })
  await t.rejects(open().catalog.resolveImage('ubuntu', signal), { kind: 'invalid', message: /Use debian-12/ })
  t.throws(() => open({ zones: ['Zone A'] }), { kind: 'invalid', message: /zones.*lower-case letters/s })
  t.throws(() => open({ max_machine: 1 }), { kind: 'invalid', message: /max_machine/ })
})
