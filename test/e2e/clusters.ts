// Clusters on the local cloud, reached as a user reaches them: by the real command line and the real kubectl.
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Test } from 'tap'
import { plugin } from '../../plugins/local/index.ts'
import { binary, cacheDir } from '../support/cache.ts'
import { type Home, inCheckout, openHome } from '../support/cli.ts'
import { providersOf } from '../support/processes.ts'
import { until } from '../support/until.ts'
import { signal } from './local/lab.ts'

const KUBECTL = await binary('kubectl')

const API_VERSIONS = {
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  PodDisruptionBudget: 'policy/v1',
  StorageClass: 'storage.k8s.io/v1',
}

export const eventually = <T>(ask: () => Promise<T> | T) => until(ask, { everyMs: 500, deadlineMs: 240_000 })

export const isReady = ({ status, metadata }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')

/** One request on a connection of its own. Anything but a 200 is thrown. */
export function request(authority: string, path = '/') {
  return new Promise<string>((resolve, reject) => {
    get(`http://${authority}${path}`, { agent: false, signal: AbortSignal.timeout(15_000) }, (response) =>
      text(response).then(
        (body) =>
          response.statusCode === 200 ? resolve(body.trim()) : reject(new Error(`status ${response.statusCode}`)),
        reject,
      ),
    ).on('error', reject)
  })
}

/** Sends requests at a steady rate. The function that it returns stops that, and tells how they went. */
export function steadily(t: Test, everyMs: number, send: (index: number) => Promise<unknown>) {
  const outcomes: Promise<string | undefined>[] = []
  const fault = ({ message }) => `${new Date().toISOString()} ${message}`
  const timer = setInterval(() => outcomes.push(send(outcomes.length).then(() => undefined, fault)), everyMs)
  t.teardown(() => clearInterval(timer))
  return async () => {
    clearInterval(timer)
    return { sent: outcomes.length, faults: (await Promise.all(outcomes)).filter(Boolean) }
  }
}

export function clusterIn(home: Home, id: string) {
  const kubeconfig = join(home.folder, `${id}.conf`)
  const kubectl = (...args: string[]) => home.run(KUBECTL, ['--kubeconfig', kubeconfig, ...args])
  const read = async (...what: string[]) => JSON.parse(await kubectl('get', ...what, '--output', 'json'))
  const logIn = async () => writeFileSync(kubeconfig, await home.slipway('clusters', 'kubeconfig', id))
  let applied = 0

  return {
    kubeconfig,
    kubectl,
    read,
    logIn,

    /** Installs or updates the shipped blueprint, with more settings for its cloud and its cluster. */
    install: async ({ cloud = '', cluster = '', inputs = [] }, ...flags: string[]) => {
      const folder = join(home.folder, id)
      cpSync(inCheckout('blueprints/kubernetes'), folder, { recursive: true })
      const edit = (file: string, after: string, more: string) =>
        writeFileSync(join(folder, file), readFileSync(join(folder, file), 'utf8').replace(after, after + more))
      edit('local.yaml', 'iaas: local', cloud && `, ${cloud}`)
      edit('cluster.yaml', 'get_input: repair_after }', `\n      ${cluster}`)
      const given = inputs.flatMap((input) => ['-i', input])
      await home.slipway('install', join(folder, 'local.yaml'), '--blueprint-id', id, ...given, ...flags)
      await logIn()
    },

    apply: async (kind: string, ...objects: object[]) => {
      const file = join(home.folder, `${id}-${++applied}.json`)
      const items = objects.map((object) => ({ kind, apiVersion: API_VERSIONS[kind] ?? 'v1', ...object }))
      writeFileSync(file, JSON.stringify({ kind: 'List', apiVersion: 'v1', items }))
      await kubectl('apply', '--filename', file)
    },

    patch: (object: string, patch: object) =>
      kubectl('patch', object, '--type', 'merge', '--patch', JSON.stringify(patch)),

    ledger: async (kind: string) =>
      (await home.json('resources', 'list', '-d', id)).filter((resource) => resource.kind === kind),

    readyPod: (name: string) => eventually(async () => [await read('pod', name)].find(isReady)),

    addressOf: (service: string): Promise<string> =>
      eventually(async () => (await read('service', service)).status.loadBalancer.ingress[0].ip),

    event: (reason: string): Promise<string> =>
      eventually(async () => (await read('events', '--field-selector', `reason=${reason}`)).items.at(-1).message),

    killProvider: async () => {
      const [provider] = await eventually(() =>
        [providersOf(home.manager().pid, id)].find(({ length }) => length === 1),
      )
      process.kill(provider, 'SIGKILL')
    },
  }
}

/** The cloud behind a home's back: as its console would show it, and as someone else might change it. */
export function cloudOf({ home }: Home) {
  const stateDir = join(home, 'plugins/local')
  const iaas = plugin.openIaas({}, { stateDir, cacheDir, progress: () => {} })
  const collections = { machine: iaas.machines, balancer: iaas.loadBalancers }
  return {
    stateDir,
    /** The kind of each thing that it has. */
    holdings: () =>
      readdirSync(stateDir).flatMap((name) => /^(machine|network|volume|balancer)-/.exec(name)?.[1] ?? []),
    /** Switches a machine that has stopped on again. */
    start(id: string) {
      const { owner, ...record } = JSON.parse(readFileSync(join(stateDir, `machine-${id}/record.json`), 'utf8'))
      return iaas.machines.ensure({ id, owner }, record, signal)
    },
    remove(kind: keyof typeof collections, { key }) {
      const { owner } = JSON.parse(readFileSync(join(stateDir, `${kind}-${key}/record.json`), 'utf8'))
      return collections[kind].remove({ id: key, owner }, signal)
    },
  }
}

/** A home for a test file whose steps build on each other, so that none is tried after one has failed. */
export const openStory = (t: Test, ...ids: string[]) => storyIn(t, openHome(t), ...ids)

export function storyIn(t: Test, home: Home, ...ids: string[]) {
  t.setTimeout(1200_000)
  t.teardown(async () => {
    const log = join(home.home, 'manager.log')
    if (!t.passing() && existsSync(log)) console.error(readFileSync(log, 'utf8'))
    for (const id of ids) await home.attempt(['uninstall', id, '-p', 'delete_volumes=true'])
  })
  const step = async (name: string, work: (t: Test) => Promise<void>) => t.passing() && t.test(name, work)
  return { home, step }
}
