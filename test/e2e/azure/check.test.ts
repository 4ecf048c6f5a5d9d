import t from 'tap'
import { ACTIONS } from '../../../plugins/azure/check/permissions.ts'
import { ROLE } from '../../support/azure/index.ts'
import { freePorts } from '../../support/ports.ts'
import { newKey, newOwner, signal } from '../../../plugins/conformance/keys.ts'
import { openLab } from './lab.ts'

const needs = (demand = {}, isUnderWay = false) => ({
  networks: [{}],
  machines: [
    { types: ['Standard_D2s_v4'], image: 'debian-12', capacityTypes: ['on-demand'], least: 2, most: 6, ...demand },
  ],
  isUnderWay,
})

await t.test('the role grants what the check asks for, and the registration of a new subscription', async (t) => {
  const registration = ['Microsoft.Compute/register/action', 'Microsoft.Network/register/action']
  t.strictSame(ROLE.Actions, [...ACTIONS, ...registration].sort())
})

await t.test('a check names all that is missing, and changes nothing', async (t) => {
  const { emulator, open } = await openLab(t)
  const { grants, limits } = emulator.subscription
  grants[0].notActions = ['Microsoft.Compute/disks/write']
  limits.standardDSv4Family = 3
  const demand = { types: ['Standard_D2s_v4', 'Standard_Z1'], image: 'plan9', identity: `${emulator.identity}s` }
  const error = await open()
    .check(signal, needs(demand))
    .catch((error) => error)
  t.equal(error.kind, 'denied')
  for (const name of ['disks/write', 'Standard_Z1', 'plan9', 'standardDSv4Family vCPUs (0 of 3 in use)']) {
    t.match(error.message, name)
  }
  t.notOk(emulator.calls.some(({ kind }) => kind === 'change'))
})

await t.test('a quota that only keeps a pool from growing is a warning', async (t) => {
  const { emulator, open, told } = await openLab(t)
  emulator.subscription.limits.cores = 4
  await open().check(signal, needs())
  t.match(told, [/Total Regional vCPUs .* may keep the pools from their largest size/])
  await t.resolves(open().check(signal, needs({ least: 3 }, true)), 'and so is any, once the machines may stand')
})

await t.test('a pool that may have spot machines leaves the control plane its quota', async (t) => {
  const { emulator, open } = await openLab(t)
  emulator.subscription.limits.cores = 4
  const plan = needs({ types: ['Standard_D2s_v5'], least: 1, most: 1 })
  plan.machines.unshift({ ...plan.machines[0], capacityTypes: ['on-demand', 'spot'], least: 2, most: 2 })
  await t.resolves(open().check(signal, plan))
})

await t.test('a price list that is out of reach hides no other finding', async (t) => {
  const [port] = await freePorts(1)
  const { open } = await openLab(t, { prices_url: `https://127.0.0.1:${port}` })
  await t.rejects(open().check(signal, needs()), { kind: 'transient', message: /price of Standard_D2s_v4/ })
  await t.rejects(open().check(signal, needs({ image: 'plan9' })), { kind: 'invalid', message: /plan9/ })
})

await t.test('a new subscription is registered by its first network', async (t) => {
  const { emulator, open } = await openLab(t)
  emulator.subscription.registered.clear()
  await open().check(signal, needs())
  await t.resolves(open().networks.ensure(newKey(newOwner()), {}, signal))
})

await t.test('the catalog has prices for Linux, open zones, GPUs, and the newest image', async (t) => {
  const { open } = await openLab(t)
  const { catalog } = open()
  t.has(await catalog.machineTypes(['Standard_D2s_v5', 'Standard_B2s', 'Standard_NC4as_T4_v3'], signal), [
    { cpus: 2, memoryMiB: 8192, maxVolumes: 4, pricePerHour: 0.096, spotPricePerHour: 0.024 },
    { spotPricePerHour: undefined },
    { zones: ['eastus2-2'], devices: { 'nvidia.com/gpu': 1 } },
  ])
  await t.rejects(catalog.machineTypes(['Standard_D2_v4'], signal), { kind: 'invalid', message: /prices: / })
  const [priced] = await open({ prices: { Standard_D2_v4: 0.5 } }).catalog.machineTypes(['Standard_D2_v4'], signal)
  t.equal(priced.pricePerHour, 0.5)
  t.equal(await catalog.resolveImage('debian-12', signal), 'Debian:debian-12:12-gen2:0.20261201.2301')
  await t.rejects(catalog.resolveImage('vendor:hardened:12:latest', signal), { message: /Marketplace plan/ })
})

await t.test('a wrong secret is refused, and not quoted', async (t) => {
  const { emulator, open } = await openLab(t)
  const credentials = { ...emulator.wire.directory.credentials, client_secret: 'not-the-secret' }
  const error = await open({ credentials })
    .check(signal)
    .catch((error) => error)
  t.match(error, { kind: 'denied', message: /AADSTS7000215/ })
  t.notMatch(error.message, credentials.client_secret)
})
