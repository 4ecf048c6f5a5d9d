import type { Call } from './call.ts'
import { Named } from './place.ts'
import { read, readLinked, readPresent, type Seen } from './soap/properties.ts'
import { Ref } from './soap/xml.ts'

export type Folder = Seen<typeof Named>

export const readFolder = (call: Call, id: string): Promise<Folder | undefined> =>
  read(call, new Ref('Folder', id), Named)

/** Those in the folder of the settings. */
export async function folders(call: Call): Promise<Folder[]> {
  const { folder } = await call.place()
  const found = await readLinked(call, { type: 'Folder', shape: Named }, { from: folder, path: 'childEntity' })
  if (found.length === 0) await confirmSight(call)
  return found
}

/** vCenter answers alike for what is gone and what the user may no longer see. This throws for the latter. */
export async function confirmSight(call: Call): Promise<void> {
  await readPresent(call, (await call.place()).folder, Named)
}
