import type { Address } from '../client/index.ts'
import { inHome, makeHome, readIfThere, writePrivate } from './home.ts'
import { CliError } from './spec.ts'

export type Profile = Address & { certificate?: string | undefined }

/** With none active, commands go to this computer's own manager. */
export type Profiles = { active?: string | undefined; profiles: Record<string, Profile> }

const file = (): string => inHome('profiles.json')

export async function readProfiles(): Promise<Profiles> {
  const text = await readIfThere(file())
  try {
    return { profiles: {}, ...JSON.parse(text ?? '{}') }
  } catch {
    throw new CliError(`${file()} is not JSON. Delete it, and run \`slipway profiles use\` again.`)
  }
}

export async function writeProfiles(profiles: Profiles): Promise<void> {
  await makeHome()
  await writePrivate(file(), `${JSON.stringify(profiles, null, 2)}\n`)
}
