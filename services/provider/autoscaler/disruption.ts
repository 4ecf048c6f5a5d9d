import type { ClusterSpec, Window } from '../../../plugins/sdk/index.ts'
import { remember } from '../runtime/collections.ts'

const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun']
const MINUTES_A_DAY = 24 * 60
const MINUTES_A_WEEK = 7 * MINUTES_A_DAY
/** By time zone. Each holds memory outside the heap, which the collector is in no hurry to free. */
const WALL_CLOCKS = new Map<string, Intl.DateTimeFormat>()

const wallClockIn = (timeZone: string): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat('en', { timeZone, weekday: 'short', hour: 'numeric', minute: 'numeric', hourCycle: 'h23' })

/** How many of so many nodes may be leaving at once. A share is rounded up, so that a small cluster can shrink too. */
export function budgetFor({ disruptionBudget: budget = { percent: 10 } }: ClusterSpec, nodes: number): number {
  return 'nodes' in budget ? budget.nodes : Math.ceil((nodes * budget.percent) / 100)
}

export function isMaintenanceTime({ maintenanceWindows: windows = [] }: ClusterSpec, now: number): boolean {
  return windows.length === 0 || windows.some((window) => isOpen(window, now))
}

/** By the clock on the wall, so that a window keeps its hours when summer time begins. */
function isOpen({ days, startMinute, minutes, timeZone }: Window, now: number): boolean {
  const parts = remember(WALL_CLOCKS, timeZone, wallClockIn).formatToParts(now)
  const { weekday = '', hour, minute } = Object.fromEntries(parts.map(({ type, value }) => [type, value]))
  const ofWeek = DAYS.indexOf(weekday) * MINUTES_A_DAY + Number(hour) * 60 + Number(minute)
  return days.some((day) => (ofWeek - day * MINUTES_A_DAY - startMinute + MINUTES_A_WEEK) % MINUTES_A_WEEK < minutes)
}
