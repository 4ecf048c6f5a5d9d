import { randomInt } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { NOBODY } from '../sdk/posix.ts'

export type Account = { uid: number; gid: number }

/** Ids that no distribution gives out: far up, or in a container that maps only the first 65,536, a small gap. */
const FREE_GROUPS = { anywhere: [1_879_048_192, 2_147_352_575], confined: [60_578, 61_183] } as const
/** Only a Linux with user namespaces has it. */
const GROUP_MAP = '/proc/self/gid_map'

const groupsInUse = new Set<number>()

function freeGroup(): number {
  const isConfined = existsSync(GROUP_MAP) && !readFileSync(GROUP_MAP, 'utf8').includes('4294967295')
  const [first, last] = isConfined ? FREE_GROUPS.confined : FREE_GROUPS.anywhere
  const count = last - first + 1
  const start = randomInt(count)
  for (let step = 0; step < count; step++) {
    const gid = first + ((start + step) % count)
    if (!groupsInUse.has(gid)) return gid
  }
  throw new Error('Too many scripts run here at once.')
}

/**
 * Every run is `nobody`, so that one script can stop what another started, and has a group of its own. Linux then keeps
 * its environment, its memory and its folder from all the others. Only root has an account to give.
 */
export async function withAccount<Result>(work: (account: Account | undefined) => Promise<Result>): Promise<Result> {
  if (process.getuid?.() !== 0) return work(undefined)
  const gid = freeGroup()
  groupsInUse.add(gid)
  try {
    return await work({ uid: NOBODY, gid })
  } finally {
    groupsInUse.delete(gid)
  }
}
