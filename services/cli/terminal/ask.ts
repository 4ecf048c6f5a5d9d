import { createInterface } from 'node:readline/promises'
import { Writable } from 'node:stream'
import { CliError } from '../spec.ts'

export const canAsk = (): boolean => process.stdin.isTTY && process.stderr.isTTY

/** Ctrl-C and Ctrl-D answer nothing. */
async function ask(question: string, isSecret: boolean): Promise<string> {
  const output = isSecret ? new Writable({ write: (_text, _encoding, done) => done() }) : process.stderr
  const terminal = createInterface({ input: process.stdin, output, terminal: true })
  if (isSecret) process.stderr.write(question)
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
  try {
    return await Promise.race([terminal.question(question).catch(() => ''), closed])
  } finally {
    terminal.close()
    if (isSecret) process.stderr.write('\n')
  }
}

export const confirm = async (question: string): Promise<boolean> =>
  /^y(es)?$/i.test((await ask(`${question} [y/N] `, false)).trim())

/** Typed unseen at a terminal, or else piped in. Either way it stays out of the process list and the shell's history. */
export async function secretFromUser(what: string, otherwise: string): Promise<string> {
  const piped = async (): Promise<string> =>
    (await process.stdin.setEncoding('utf8').toArray()).join('').replace(/\r?\n$/, '')
  const value = process.stdin.isTTY ? await ask(`${what}: `, true) : await piped()
  if (value === '') throw new CliError(`${what} is missing. Type it, pipe it in, or give ${otherwise}.`)
  return value
}
