import { setTimeout as sleep } from 'node:timers/promises'
import { type clusterIn, eventually, request } from '../../e2e/clusters.ts'
import { claim, service, sized } from '../../e2e/provider/objects.ts'
import { database, web } from '../../e2e/workloads.ts'
import type { Dice } from '../../support/workloads.ts'

type Kube = ReturnType<typeof clusterIn>

const LANES = 3

/** It gets a disk and a balancer, stores a record through them, loses its pod, and must still have the record. */
async function live(kube: Kube, name: string, lingerMs: number) {
  await kube.apply('StatefulSet', database(claim('data', sized('16Mi')), name))
  await kube.apply('Service', service(name, { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] }))
  const address = await kube.addressOf(name)
  await eventually(() => request(address, `/cgi-bin/run?${name}`))
  await sleep(lingerMs)
  await kube.kubectl('delete', 'pod', `${name}-0`, '--ignore-not-found')
  await eventually(() => request(address))
  const [records] = await eventually(async () => [
    await kube.kubectl('exec', `${name}-0`, '--', 'cat', '/data/records'),
  ])
  if (!records.startsWith(`${name} `)) throw new Error('its record is gone')
}

/** The last application of each lane stays, so that there is something to compare. */
export async function churn(kube: Kube, { between }: Dice, isOver: () => boolean) {
  const outcome = { apps: 0, faults: [] }
  async function lane() {
    for (;;) {
      const name = `app-${++outcome.apps}`
      await live(kube, name, between(0, 10_000)).catch(({ message }) => outcome.faults.push(`${name}: ${message}`))
      if (isOver()) return
      await kube.kubectl('delete', `statefulset/${name}`, `service/${name}`, `pvc/data-${name}-0`, '--wait=false')
    }
  }
  /** These pods need a node each, so machines come and go, and take the applications' pods and disks along. */
  async function tide() {
    for (; !isOver(); await sleep(between(20_000, 50_000))) await kube.apply('Deployment', web(between(0, 3), 1))
  }
  await Promise.all([tide(), ...Array.from({ length: LANES }, lane)])
  return outcome
}
