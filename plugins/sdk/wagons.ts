import type { Operation } from './operation.ts'

/** What a wagon's package.json says that it needs. */
export type WagonNeeds = { pythons: string[]; platform: string; wheels: string[] }

export interface Wagon extends WagonNeeds {
  readonly digest: string
  /** Gives the paths of its wheels, which last until `work` ends. */
  withWheels<Result>(work: (files: string[]) => Promise<Result>): Promise<Result>
}

export interface Wagons {
  /** Why it cannot run on this computer, if it cannot. */
  faultOf(needs: WagonNeeds, signal: AbortSignal): Promise<string | undefined>
  /** Runs the task that the operation's occasion names. */
  operationOf(wagon: Wagon): Operation
}
