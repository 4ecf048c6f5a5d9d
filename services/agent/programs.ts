import { execFile } from 'node:child_process'

type Result = { status: number; output: string }

/** A service often starts with a PATH that lacks these. */
const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin'

/**
 * Runs a program with no shell and no time limit: a format or a mount that is cut short does more harm than a slow one.
 * An error never quotes the arguments, since mount options count as sensitive.
 */
export function run(program: string, args: string[], expected: number[] = [0], input = ''): Promise<Result> {
  const env = { PATH: [process.env.PATH, SYSTEM_PATH].filter(Boolean).join(':'), LC_ALL: 'C' }
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env }, (error, output, complaint) => {
      const status = error ? error.code : 0
      if (typeof status === 'number' && expected.includes(status)) resolve({ status, output })
      else if (status === 'ENOENT') reject(new Error(`${program} is not installed. Add it to the node's image.`))
      else reject(new Error(`${program} failed (${status ?? error?.signal}): ${complaint.trim()}`))
    })
    // One that ends without reading it has its status to say why.
    child.stdin?.on('error', () => {}).end(input)
  })
}
