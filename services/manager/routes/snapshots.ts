import { createReadStream } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { z } from 'zod'
import type { Snapshot } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { byId } from '../../client/schemas/common.ts'
import {
  authority,
  newTakeover,
  restoration,
  restored,
  snapshot,
  succession,
  takeover,
} from '../../client/schemas/snapshots.ts'
import { Refusal } from '../../engine/refusal.ts'
import { backups, keys, settings } from '../../store/index.ts'
import { listRoute, pageOf } from '../http/reads.ts'
import { type Call, type Route, route, signalOf } from '../http/route.ts'
import { withUpload } from '../http/uploads.ts'
import { fileOf, findSnapshot, getSnapshot, keepSnapshot, listSnapshots } from '../snapshots/files.ts'
import { restoreStore } from '../snapshots/restore.ts'
import { heedSuccessor, SUCCESSIONS, termIn } from '../snapshots/succession.ts'
import { takeOver } from '../snapshots/takeover.ts'

const URL = `${CLOUDIFY_API}/snapshots`
const MOST_BYTES = 256 * 2 ** 30

const one = { access: 'sys_admin', params: byId } as const

type Named = Call<{ id: string }>

const named = ({ manager, params }: Named): ReturnType<typeof getSnapshot> =>
  getSnapshot(manager.home.snapshots, params.id)
const fileFor = ({ manager, params }: Named): string => fileOf(manager.home.snapshots, params.id)

async function freeFileFor(call: Named): Promise<string> {
  const { manager, params } = call
  if (await findSnapshot(manager.home.snapshots, params.id)) {
    throw new Refusal(
      'conflict_error',
      `Snapshot '${params.id}' exists already. Choose another id, or delete that one first.`,
    )
  }
  await mkdir(manager.home.snapshots, { recursive: true, mode: 0o700 })
  return fileFor(call)
}

function keysIn(text: string | null | undefined): Buffer[] {
  const parsed = text ? keys.parse(text) : []
  if (parsed) return parsed
  throw new Refusal(
    'bad_parameters_error',
    "key: expected the text of the former manager's secret.key, or of its SLIPWAY_SECRET_KEY.",
  )
}

export const snapshotRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: 'List snapshots of the store',
    access: 'sys_admin',
    item: snapshot,
    columns: { _search: 'id', id: 'id', created_at: 'created_at' },
    page: async ({ manager }, _reach, request) => pageOf(await listSnapshots(manager.home.snapshots), request),
    view: (row: Snapshot) => row,
  }),
  route({ method: 'GET', url: `${URL}/:id`, summary: 'Get a snapshot', ...one, reply: snapshot, handle: named }),
  route({
    method: 'PUT',
    url: `${URL}/:id`,
    summary: 'Make a snapshot of the whole store',
    ...one,
    reply: snapshot,
    status: 201,
    async handle(call) {
      await backups.createBackup(call.engine.store.location, await freeFileFor(call))
      return named(call)
    },
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:id`,
    summary: 'Delete a snapshot',
    ...one,
    reply: snapshot,
    async handle(call) {
      const deleted = await named(call)
      await rm(fileFor(call))
      return deleted
    },
  }),
  route({
    method: 'GET',
    url: `${URL}/:id/archive`,
    summary: 'Download a snapshot',
    ...one,
    audited: true,
    reply: z.instanceof(Buffer),
    stream: 'bytes',
    async handle(call) {
      const { id, size } = await named(call)
      call.reply.headers({ 'content-length': size, 'content-disposition': `attachment; filename=${id}.db.gz` })
      return createReadStream(fileFor(call))
    },
  }),
  route({
    method: 'PUT',
    url: `${URL}/:id/archive`,
    summary: 'Upload a snapshot',
    ...one,
    upload: {},
    reply: snapshot,
    status: 201,
    async handle(call) {
      const target = await freeFileFor(call)
      await withUpload(call, ({ file }) => keepSnapshot(file, target), MOST_BYTES)
      return named(call)
    },
  }),
  route({
    method: 'POST',
    url: `${URL}/:id/restore`,
    summary: 'Restore a snapshot into an empty manager, which then only observes',
    ...one,
    body: restoration,
    reply: restored,
    async handle(call) {
      const { id } = await named(call)
      return { id, ...(await restoreStore(call.manager, fileFor(call), keysIn(call.body.key))) }
    },
  }),
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/authority`,
    summary: 'Say whether this manager acts, or only observes',
    access: 'sys_admin',
    reply: authority,
    handle: ({ engine }) => settings.authority(engine.store.sql),
  }),
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/takeovers`,
    summary: 'Have a restored manager stop the former one, and act in its place',
    access: 'sys_admin',
    body: newTakeover,
    reply: takeover,
    handle: (call) => takeOver(call.manager, call.body, signalOf(call)),
  }),
  route({
    method: 'POST',
    url: SUCCESSIONS,
    summary: 'Tell a manager that one which was restored from it has taken over',
    access: 'anyone',
    audited: false,
    body: z.object({ proof: z.string().max(1000) }),
    reply: succession,
    async handle({ engine, body }) {
      const term = termIn(engine, body.proof)
      if (term === undefined) throw new Refusal('forbidden_error', 'That is no proof of a successor.')
      return heedSuccessor(engine, term)
    },
  }),
]
