import { readFile, realpath } from 'node:fs/promises'
import { ifMissing } from './errors.ts'
import { run } from './programs.ts'

export type Mount = { path: string; device: string; type: string; readOnly: boolean }

/** Reads the format of /proc/self/mountinfo. */
function parseMounts(table: string): Mount[] {
  return table
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const fields = line.split(' ')
      const [path = '', options = ''] = fields.slice(4)
      const [type = '', device = ''] = fields.slice(fields.indexOf('-', 6) + 1)
      return { path: unescaped(path), device: unescaped(device), type, readOnly: options.split(',').includes('ro') }
    })
}

function unescaped(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
}

/** The topmost mount at exactly this path. The kernel's table is the agent's only memory. */
export async function mountAt(path: string): Promise<Mount | undefined> {
  // A mount whose disk has gone away cannot be looked into, and still has to be found to be unmounted.
  const real = await realpath(path).catch((error: NodeJS.ErrnoException) =>
    error.code === 'EIO' ? path : ifMissing(error),
  )
  if (real === undefined) return undefined
  return parseMounts(await readFile('/proc/self/mountinfo', 'utf8')).findLast((mount) => mount.path === real)
}

export async function mount(device: string, path: string, type: string, options: string[]): Promise<void> {
  await run('mount', ['--types', type, '--options', ['defaults', ...options].join(','), '--', device, path])
}

export async function bind(source: string, path: string, readOnly: boolean): Promise<void> {
  await run('mount', ['--options', readOnly ? 'bind,ro' : 'bind', '--', source, path])
}

/** Never lazy and never forced: success has to mean that everything is written, since the disk is detached next. */
export async function unmount(path: string): Promise<void> {
  while (await mountAt(path)) await run('umount', ['--', path])
}
