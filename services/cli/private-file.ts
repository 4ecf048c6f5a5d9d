import { open } from 'node:fs/promises'
import { isUnderSudo } from './invocation.ts'

/** Writes a file that only the user can read: under sudo, the user who called sudo. */
export async function writeForUser(file: string, text: string): Promise<void> {
  const handle = await open(file, 'w', 0o600)
  try {
    // A device such as /dev/stdout is not ours to change.
    if ((await handle.stat()).isFile()) {
      await handle.chmod(0o600)
      if (isUnderSudo()) await handle.chown(Number(process.env.SUDO_UID ?? 0), Number(process.env.SUDO_GID ?? 0))
    }
    await handle.writeFile(text)
  } finally {
    await handle.close()
  }
}
