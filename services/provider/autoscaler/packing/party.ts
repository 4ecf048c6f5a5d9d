import type { Berth, Crowd, Layout, Seating } from './layout.ts'

// Pods that must share a host with others. Whoever goes first has to leave room for them, as no machine can be added.

/** For each crowd that some seek on their own host, those that do. */
export function followersAmong(crowds: Crowd[]): Map<Crowd, Crowd[]> {
  const seekers = crowds.filter(({ rules }) => rules?.seeks.some(({ isPerHost }) => isPerHost))
  const followersOf = ({ rules }: Crowd): Crowd[] =>
    seekers.filter((seeker) => seeker.rules?.seeks.some((tally) => tally.isPerHost && rules?.feeds.includes(tally)))
  return new Map(crowds.map((crowd) => [crowd, followersOf(crowd)] as const).filter(([, some]) => some.length > 0))
}

/** One pod of the leader with its share of the followers. A crowd that follows itself goes whole. */
export function partyOf(leader: Crowd, followers: Crowd[] = []): Seating[] {
  const count = followers.includes(leader) ? leader.left : 1
  const others = followers.filter((crowd) => crowd !== leader && crowd.left > 0)
  return [
    { crowd: leader, count },
    ...others.map((crowd) => ({ crowd, count: Math.ceil((crowd.left * count) / leader.left) })),
  ]
}

/** Seats as many of each as there is room for, and says whether that was all. */
export function seatAll(layout: Layout, berth: Berth, party: readonly Seating[]): boolean {
  let isWhole = true
  for (const { crowd, count } of party) {
    const room = Math.min(count, layout.room(crowd, berth))
    layout.seat(crowd, berth, room)
    if (room < count) isWhole = false
  }
  return isWhole
}

/** Seats whole parties on a berth for as long as they fit. */
export function seatParties(layout: Layout, berth: Berth, leader: Crowd, followers: Crowd[]): void {
  while (leader.left > 0 && layout.attempt(() => seatAll(layout, berth, partyOf(leader, followers))));
}

/** Seats a crowd where there is room already, and returns how many are left. */
export function settle(layout: Layout, crowd: Crowd, open: Berth[], followers: Crowd[] | undefined): number {
  if (!followers) return layout.place(crowd, open)
  for (const berth of open) if (layout.suits(crowd, berth)) seatParties(layout, berth, crowd, followers)
  return crowd.left
}
