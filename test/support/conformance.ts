// What every IaaS plugin must do, seen through the contract alone.
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Test } from 'tap'
import type { Iaas, Identified, Owner, ResourceKey, Resources } from '../../plugins/sdk/index.ts'

export type Subject = {
  /** Opens the same cloud again, as another worker would. */
  open(): Iaas
  machineType: string
  imageName: string
}

const GIB = 2 ** 30
const signal = new AbortController().signal

export function newOwner(): Owner {
  return { manager: randomBytes(4).toString('hex'), deployment: randomBytes(4).toString('hex') }
}

export function newKey(owner: Owner): ResourceKey {
  return { id: randomBytes(8).toString('hex'), owner }
}

export async function listed<State extends Identified>(resources: Resources<never, State>, owner: Owner) {
  const states: State[] = []
  for await (const state of resources.list(owner, signal)) states.push(state)
  return states
}

/** Removes all that an owner has, users before what they use. */
export async function removeAll(iaas: Iaas, owner: Owner) {
  await sleep(iaas.visibilityDelayMs)
  for (const kind of [iaas.loadBalancers, iaas.machines, iaas.volumes, iaas.networks]) {
    const states = await listed<Identified>(kind, owner)
    await Promise.all(states.map(({ key }) => kind.remove({ id: key, owner }, signal)))
  }
}

export async function conformance(t: Test, subject: Subject) {
  const iaas = subject.open()
  const owner = newOwner()
  const settle = () => sleep(iaas.visibilityDelayMs)

  await iaas.check(signal)
  const [type] = await iaas.catalog.machineTypes([subject.machineType], signal)
  const image = await iaas.catalog.resolveImage(subject.imageName, signal)
  const network = await iaas.networks.ensure(newKey(owner), {}, signal)
  const zone = network.zones.find((zone) => type.zones.includes(zone))
  const machineSpec = (name: string) => ({ name, network: network.id, type: type.name, zone, image, userData: 'true' })
  const volumeSpec = { zone, sizeBytes: GIB }
  const listener = { protocol: 'TCP' as const, port: 80, targetPort: 30080 }
  const balancerSpec = { network: network.id, listeners: [listener], members: [], sourceRanges: [], sticky: false }

  async function lifeCycle<Spec>(t: Test, pick: (iaas: Iaas) => Resources<Spec, Identified>, spec: Spec) {
    const [resources, elsewhere] = [pick(iaas), pick(subject.open())]
    const owner = newOwner()
    t.teardown(() => removeAll(iaas, owner))
    const key = newKey(owner)

    t.equal(await resources.find(key, signal), undefined, 'is absent at first')
    await t.resolves(resources.remove(newKey(owner), signal), 'what never was can be removed')

    const [state, twin] = await Promise.all([resources.ensure(key, spec, signal), elsewhere.ensure(key, spec, signal)])
    t.equal(state.key, key.id, 'reports its key')
    t.strictSame(twin, state, 'two calls at once make one')
    t.strictSame(await resources.ensure(key, spec, signal), state, 'a repeated call changes nothing')
    await settle()
    t.strictSame(await elsewhere.find(key, signal), state, 'is found by another worker')
    t.strictSame(await listed(elsewhere, owner), [state], 'is listed for its owner')
    for (const part of ['manager', 'deployment']) {
      t.strictSame(await listed(resources, { ...owner, [part]: 'other' }), [], `is not listed for another ${part}`)
    }
    const adopter = { ...newKey(newOwner()), cloudId: state.id }
    t.equal((await resources.find(adopter, signal))?.id, state.id, "is found by the cloud's id, whoever asks")

    await Promise.all([resources.remove(key, signal), elsewhere.remove(key, signal)])
    await settle()
    t.equal(await resources.find(key, signal), undefined, 'is absent once removed')
    await t.resolves(resources.remove(key, signal), 'can be removed again')

    for (const afterMs of [1, 15, 60]) {
      const [resumed, abandoned] = [newKey(owner), newKey(owner)]
      await Promise.allSettled(
        [resumed, abandoned].map((key) => resources.ensure(key, spec, AbortSignal.timeout(afterMs))),
      )
      await settle()
      await resources.remove(abandoned, signal)
      const state = await resources.ensure(resumed, spec, signal)
      await settle()
      t.strictSame(await listed(resources, owner), [state], `cut short after ${afterMs} ms, can be finished or removed`)
      await resources.remove(resumed, signal)
    }
  }

  await t.test('catalog', async (t) => {
    t.equal(type.name, subject.machineType)
    t.ok([type.cpus, type.memoryMiB, type.maxVolumes, type.pricePerHour].every((figure) => figure > 0))
    t.equal(await iaas.catalog.resolveImage(subject.imageName, signal), image)
    await t.rejects(iaas.catalog.machineTypes([type.name, 'no-such-type'], signal), {
      kind: 'invalid',
      message: /no-such-type/,
    })
    await t.rejects(iaas.catalog.resolveImage('no-such-image', signal), { kind: 'invalid', message: /no-such-image/ })
  })

  await t.test('a network', (t) => lifeCycle(t, ({ networks }) => networks, {}))
  await t.test('a machine', (t) => lifeCycle(t, ({ machines }) => machines, machineSpec('cycled')))
  await t.test('a volume', (t) => lifeCycle(t, ({ volumes }) => volumes, volumeSpec))
  await t.test('a load balancer', (t) => lifeCycle(t, ({ loadBalancers }) => loadBalancers, balancerSpec))

  await t.test('a wrong spec is invalid, and makes nothing', async (t) => {
    const owner = newOwner()
    for (const field of ['type', 'zone', 'image', 'network']) {
      const spec = { ...machineSpec('wrong'), [field]: 'nonesuch' }
      await t.rejects(iaas.machines.ensure(newKey(owner), spec, signal), { kind: 'invalid' }, field)
    }
    await t.rejects(iaas.networks.ensure(newKey(owner), { cidr: '10.0.0.0/40' }, signal), { kind: 'invalid' })
    await t.rejects(iaas.volumes.ensure(newKey(owner), { zone, sizeBytes: -1 }, signal), { kind: 'invalid' })
    const spec = { ...balancerSpec, sourceRanges: ['everyone'] }
    await t.rejects(iaas.loadBalancers.ensure(newKey(owner), spec, signal), { kind: 'invalid' })
    await settle()
    for (const kind of [iaas.networks, iaas.machines, iaas.volumes, iaas.loadBalancers]) {
      t.strictSame(await listed<Identified>(kind, owner), [])
    }
  })

  await t.test('resources together', async (t) => {
    t.teardown(() => removeAll(iaas, owner))
    const keyOf = ({ key }: Identified) => ({ id: key, owner })
    const [one, two] = await Promise.all(
      ['one', 'two'].map((name) => iaas.machines.ensure(newKey(owner), machineSpec(name), signal)),
    )
    t.match(one, { status: 'running', type: type.name, zone, region: type.region })
    t.not(one.providerId, two.providerId)
    t.not(one.privateAddress, two.privateAddress)

    const route = { network: network.id, cidr: '10.244.1.0/24', machine: one.id }
    await iaas.networks.addRoute(route, signal)
    await t.resolves(iaas.networks.addRoute(route, signal), 'a route can be added again')
    if (iaas.networks.listRoutes) t.strictSame(await iaas.networks.listRoutes(network.id, signal), [route])

    const balancer = await iaas.loadBalancers.ensure(newKey(owner), balancerSpec, signal)
    const members = [one, two].map(({ id, privateAddress }) => ({ machine: id, address: privateAddress }))
    const changed = {
      ...balancerSpec,
      members,
      listeners: [listener, { ...listener, port: 443 }],
      sourceRanges: ['192.0.2.0/24'],
    }
    t.strictSame(
      await iaas.loadBalancers.ensure(keyOf(balancer), changed, signal),
      balancer,
      'a balancer keeps its address',
    )

    const volume = await iaas.volumes.ensure(newKey(owner), volumeSpec, signal)
    const holder = async () => (await iaas.volumes.find(keyOf(volume), signal)).attachedTo
    const race = await Promise.allSettled([one, two].map(({ id }) => iaas.volumes.attach(volume.id, id, signal)))
    t.strictSame(race.map(({ status }) => status).sort(), ['fulfilled', 'rejected'], 'only one machine gets a volume')
    await iaas.volumes.detach(volume.id, await holder(), signal)

    const attachment = await iaas.volumes.attach(volume.id, one.id, signal)
    t.match(attachment.device, /^\/dev\//)
    t.strictSame(await iaas.volumes.attach(volume.id, one.id, signal), attachment, 'attaching again changes nothing')
    await iaas.volumes.detach(volume.id, two.id, signal)
    t.equal(await holder(), one.id, 'detaching from another machine changes nothing')
    await t.rejects(iaas.volumes.remove(keyOf(volume), signal), { name: 'PluginError' }, 'an attached volume stays')
    const grown = await iaas.volumes.ensure(keyOf(volume), { zone, sizeBytes: 2 * GIB }, signal)
    t.match(grown, { id: volume.id, sizeBytes: 2 * GIB, attachedTo: one.id }, 'it grows while attached')

    await iaas.machines.remove(keyOf(one), signal)
    t.equal(await holder(), undefined, 'it outlives its machine, detached')
    await t.resolves(iaas.volumes.detach(volume.id, one.id, signal), 'detaching from a machine that is gone')
    await t.resolves(iaas.networks.removeRoute(route, signal), 'removing the route to a machine that is gone')
    await iaas.volumes.attach(volume.id, two.id, signal)
    t.equal(await holder(), two.id)
  })
}
