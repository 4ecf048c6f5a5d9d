import { mkdir, readdir, realpath, rmdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import type { ManagerHome } from '../../manager/index.ts'
import { inHome, readIfThere } from '../home.ts'

export const snapshotsDir = (): string => inHome('snapshots')

/** A plugin's folder holds the disks of machines that are running, so it is shared and not moved. */
async function share(theirs: string, ours: string): Promise<boolean> {
  if ((await realpath(ours).catch(() => '')) === (await realpath(theirs))) return true
  await rmdir(ours).catch(() => {})
  return symlink(theirs, ours).then(
    () => true,
    () => false,
  )
}

export function managerHome(): ManagerHome {
  return {
    snapshots: snapshotsDir(),
    async inherit({ hostId, home }) {
      if ((await readIfThere(join(home, 'host-id')))?.trim() !== hostId) return false
      await mkdir(inHome('plugins'), { recursive: true })
      const names = await readdir(join(home, 'plugins')).catch(() => [])
      const shared = await Promise.all(names.map((name) => share(join(home, 'plugins', name), inHome('plugins', name))))
      return shared.every(Boolean)
    },
  }
}
