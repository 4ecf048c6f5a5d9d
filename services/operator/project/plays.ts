import { stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import type { Play } from '../../../plugins/kit/ansible/index.ts'

export type PlaySource = Play['source']

const foldersIn = (list = ''): string[] => list.split(delimiter).filter(Boolean)

function placesOf(role: string, folder: string, env: NodeJS.ProcessEnv): string[] {
  const [, namespace = '', collection = '', name = ''] = /^(\w+)\.(\w+)\.([\w-]+)$/.exec(role) ?? []
  const configured = foldersIn(env.ANSIBLE_COLLECTIONS_PATH)
  const collections =
    configured.length > 0 ? configured : [join(homedir(), '.ansible/collections'), '/usr/share/ansible/collections']
  const places = [
    ...(name ? collections.map((root) => join(root, 'ansible_collections', namespace, collection, 'roles', name)) : []),
    ...foldersIn(env.ANSIBLE_ROLES_PATH).flatMap((root) => [resolve(root, role), resolve(root, 'roles', role)]),
    resolve(folder, 'roles', role),
    role,
  ]
  return [...new Set(places.map((place) => resolve(folder, place)))]
}

/** Finds the playbook, or else the role, that an entry names. Undefined when it names neither. */
export async function locatePlay(
  { playbook, role }: { playbook?: string | undefined; role?: string | undefined },
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<PlaySource | undefined> {
  const kindOf = (path: string): Promise<'folder' | 'file' | undefined> =>
    stat(path).then(
      (found) => (found.isDirectory() ? 'folder' : 'file'),
      () => undefined,
    )
  if (playbook) {
    const path = resolve(folder, playbook)
    if ((await kindOf(path)) !== 'file') throw new Error(`There is no playbook ${path}.`)
    return { playbook: path }
  }
  if (!role) return undefined
  const places = placesOf(role, folder, env)
  for (const place of places) if ((await kindOf(place)) === 'folder') return { role: place }
  throw new Error(`There is no role '${role}'. It was looked for at ${places.join(', ')}.`)
}
