import type { Session } from './session.ts'

export type Flag = {
  /** Such as `-i, --inputs <inputs>`. */
  flags: string
  help: string
  /** Given any number of times, for a list. */
  repeats?: true
  required?: true
  /** A whole number from 0 up. */
  whole?: true
  choices?: string[]
  /** Taken for the sake of cfy's scripts, and left out of the help. */
  hidden?: true
}

export interface Spec<Given = never> {
  /** Its name in its group, then its arguments: `get <id>`. A command with no group gives only the arguments. */
  usage: string
  summary?: string
  flags?: Flag[]
  /** Without the leading `slipway`. */
  examples: string[]
  /** `given` has the arguments and flags by their names, in camel case. A number is the exit code. */
  run(given: Given, session: Session): Promise<number | void>
}

export type Group = Spec[]

export const flag = (flags: string, help: string, traits: Omit<Flag, 'flags' | 'help'> = {}): Flag => ({
  flags,
  help,
  ...traits,
})

/** A flag of cfy's that changes nothing here. */
export const tolerated = (flags: string): Flag => ({ flags, help: '', hidden: true })

/** What the user must put right. It is printed without a stack. */
export class CliError extends Error {
  readonly exitCode: number

  constructor(message: string, exitCode = 1) {
    super(message)
    this.exitCode = exitCode
  }
}
