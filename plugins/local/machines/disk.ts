import { chmod, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { PluginError } from '../../sdk/index.ts'
import { exists, ifPresent } from '../host/files.ts'

// A machine's disk is a folder. `upper` and `work` make an overlay on the image, and `lib` is the machine's /var/lib.

export async function ensureDisk(disk: string, userData: string): Promise<void> {
  if (await exists(disk)) return
  const draft = `${disk}.draft`
  await rm(draft, { recursive: true, force: true })
  for (const folder of ['upper', 'work', 'root', 'lib', 'lib/slipway']) {
    await mkdir(join(draft, folder), { recursive: true })
    await chmod(join(draft, folder), 0o755)
  }
  await writeFile(join(draft, 'lib/slipway/user-data'), userData, { mode: 0o600 })
  await rename(draft, disk)
}

/** Throws if init.sh has reported that the user data failed. What the script printed may be secret, so it stays there. */
export async function checkUserData(disk: string, name: string): Promise<void> {
  const status = await ifPresent(readFile(join(disk, 'lib/slipway/user-data.failed'), 'utf8'))
  if (status === undefined) return
  const log = join(disk, 'upper/var/log/user-data.log')
  throw new PluginError(
    'invalid',
    `The user data of the machine ${name} exited with status ${status.trim()}. See ${log}.`,
  )
}
