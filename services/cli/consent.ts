import { ApiError } from '../client/index.ts'
import { CliError } from './spec.ts'
import { canAsk, confirm } from './terminal/ask.ts'
import { printable } from './terminal/output.ts'

/** Tries without deleting disks. If that is what stands in the way, a person at a terminal is asked. */
export async function withConsent<Result>(
  attempt: (consent: { delete_volumes?: true }) => Promise<Result>,
): Promise<Result> {
  try {
    return await attempt({})
  } catch (error) {
    const disks = error instanceof ApiError && error.details.disks
    if (!Array.isArray(disks) || !canAsk()) throw error
    process.stderr.write(
      printable(
        `This deletes these disks, and all that they hold:\n${disks.map((disk) => `  ${disk as string}\n`).join('')}`,
      ),
    )
    if (!(await confirm('Delete them?'))) throw new CliError('Nothing was changed.')
    return attempt({ delete_volumes: true })
  }
}
