import { readFile, rename, rm, stat, writeFile } from 'node:fs/promises'
import type { Client, Takeover } from '../../client/index.ts'
import { callCommand } from '../call-command.ts'
import { listCommand } from '../listing.ts'
import { flag, type Group, type Spec, tolerated } from '../spec.ts'
import { table } from '../terminal/output.ts'
import { requireFile, uploading } from '../upload.ts'

type One = { id: string }

const OUTPUT_FLAG = flag('-o, --output-path <file>', 'Write it to a file that only you can read')

const newId = (): string => `snapshot-${new Date().toISOString().replaceAll(/[-:.Z]/g, '')}`

async function save({ snapshots }: Client, id: string, file: string): Promise<void> {
  const draft = `${file}.${process.pid}.draft`
  try {
    await writeFile(draft, snapshots.download(id), { mode: 0o600, flush: true })
    await rename(draft, file)
  } finally {
    await rm(draft, { force: true })
  }
}

const create = callCommand({
  usage: 'create [id]',
  summary: 'Back up all that the manager stores, but for its key',
  flags: [OUTPUT_FLAG, ...['--exclude-logs', '--exclude-events', '--queue', '-w, --wait-for-status'].map(tolerated)],
  examples: ['snapshots create', 'snapshots create nightly -o nightly.db.gz'],
  async call(client, { id = newId(), outputPath }: Partial<One> & { outputPath?: string }) {
    const snapshot = await client.snapshots.create(id)
    if (outputPath) await save(client, id, outputPath)
    return snapshot
  },
  text: ({ id }, { outputPath }) =>
    `Created snapshot ${id}${outputPath ? `, and wrote it to ${outputPath}` : ''}. To restore it takes the manager's secret.key too, which it does not hold.`,
})

const download = callCommand({
  usage: 'download <id>',
  summary: 'Copy a snapshot to this computer',
  flags: [OUTPUT_FLAG],
  examples: ['snapshots download nightly'],
  async call(client, { id, outputPath: file = `${id}.db.gz` }: One & { outputPath?: string }) {
    await save(client, id, file)
    return { id, file }
  },
  text: ({ file }) => `Wrote ${file}.`,
})

const upload: Spec<{ file: string; snapshotId?: string }> = {
  usage: 'upload <file>',
  summary: 'Give the manager a snapshot',
  flags: [flag('-s, --snapshot-id <id>', 'Its id there')],
  examples: ['snapshots upload nightly.db.gz -s nightly'],
  async run({ file, snapshotId: id = newId() }, session) {
    const { snapshots } = await session.client()
    session.out.result(
      await uploading(session, file, (content) => snapshots.upload(id, content)),
      `Uploaded snapshot ${id}.`,
    )
  },
}

const restore: Spec<{ snapshot: string; keyFile?: string }> = {
  usage: 'restore <snapshot>',
  summary: 'Restore a file, or a snapshot that it has, into an empty manager. It then only observes',
  flags: [
    flag('--key-file <file>', "The former manager's secret.key, unless this one has the same"),
    tolerated('-w, --wait-for-status'),
  ],
  examples: ['snapshots restore nightly.db.gz --key-file former/secret.key', 'snapshots restore nightly'],
  async run({ snapshot, keyFile }, session) {
    if (keyFile) await requireFile(keyFile)
    const key = keyFile && (await readFile(keyFile, 'utf8'))
    const isFile = /[/\\]|\.gz$/.test(snapshot) || (await stat(snapshot).catch(() => undefined))?.isFile()
    if (isFile) await requireFile(snapshot)
    const { snapshots } = await session.client()
    const id = isFile
      ? (await uploading(session, snapshot, (content) => snapshots.upload(newId(), content))).id
      : snapshot
    const restored = await snapshots.restore(id, key).finally(() => isFile && snapshots.delete(id).catch(() => {}))
    const { deployments, interrupted } = restored
    const lines = [
      `Restored ${snapshot}, with ${deployments.length} deployment${deployments.length === 1 ? '' : 's'}.`,
      ...interrupted.map((execution) => `The execution ${execution} was running then, and now counts as failed.`),
      `This manager only observes. To stop the former one and act in its place: ${session.command('snapshots', 'take-over')}`,
    ]
    session.out.result(restored, lines.join('\n'))
  },
}

function describeTakeover({ is_former_stopped, adopted, unknown, warnings }: Takeover): string {
  const columns = ['deployment', 'kind', 'name'] as const
  const paragraphs = [
    is_former_stopped
      ? 'This manager has taken over, and the former one has stopped acting.'
      : 'This manager has taken over. The former one did not answer. It stops when it next reaches one of its clusters: if it has none, see that it is not started again. A deployment that it installed after the snapshot is not known here.',
    adopted.length > 0 && `Adopted, as made since the snapshot:\n${table(adopted, [...columns])}`,
    unknown.length > 0 &&
      `Made since the snapshot, and not known to a cluster. These are left as they are:\n${table(unknown, [...columns])}`,
    warnings.join('\n'),
  ]
  return paragraphs.filter(Boolean).join('\n\n')
}

export const commands: Group = [
  create,
  listCommand({
    summary: 'List the snapshots in the home of the manager',
    examples: ['snapshots list'],
    sortBy: 'created_at',
    list: ({ snapshots }, query) => snapshots.list(query),
    row: (snapshot) => snapshot,
    columns: ['id', 'created_at', 'size'],
  }),
  download,
  upload,
  restore,
  callCommand({
    usage: 'take-over',
    summary: 'Have a restored manager stop the former one, adopt what that has made since, and act',
    flags: [
      flag('--former <url>', 'Where the former manager is now'),
      flag('-f, --force', 'Although a cluster or a cloud does not answer, or the snapshot lacks a deployment'),
    ],
    examples: ['snapshots take-over'],
    call: ({ snapshots }, { former, force }: { former?: string; force?: boolean }) =>
      snapshots.takeOver({ former_url: former, force }),
    text: describeTakeover,
  }),
  callCommand({
    usage: 'status',
    summary: 'Say whether the manager acts, observes, or has been superseded',
    examples: ['snapshots status'],
    call: ({ snapshots }) => snapshots.authority(),
    text: ({ standing }) => `This manager is ${standing}.`,
  }),
  callCommand({
    usage: 'delete <id>',
    summary: 'Delete a snapshot',
    examples: ['snapshots delete nightly'],
    call: ({ snapshots }, { id }: One) => snapshots.delete(id),
    text: ({ id }) => `Deleted snapshot ${id}.`,
  }),
]
