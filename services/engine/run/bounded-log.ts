import type { LogLevel } from '../../../plugins/sdk/index.ts'

type Log = (level: LogLevel, message: string) => void

const LONGEST_MESSAGE = 16_384
const MOST_MESSAGES = 100_000
const MOST_CHARACTERS = 16_000_000

/** PostgreSQL stores no NUL. */
export function cut(message: string): string {
  const text = message.replaceAll('\0', '')
  return text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}… (cut)` : text
}

/** One attempt's share of the store. A message is redacted before it is cut, or half of a secret might stay. */
export function boundedLog(log: Log, redact: (text: string) => string): Log {
  let [messages, characters] = [0, 0]
  const isSpent = (): boolean => messages > MOST_MESSAGES || characters > MOST_CHARACTERS
  return (level, message) => {
    if (isSpent()) return
    const text = cut(redact(message))
    messages += 1
    characters += text.length
    if (!isSpent()) return log(level, text)
    log(
      'warning',
      `The rest of its output is not kept: the limits are ${MOST_MESSAGES} lines and ${MOST_CHARACTERS / 1e6} MB.`,
    )
  }
}
