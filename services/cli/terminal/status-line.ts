import { isTerminal, type Output, printable } from './output.ts'

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME_MS = 100
const ERASE_LINE = '\r\x1b[K'

/** A line at the foot of a terminal that keeps saying how things stand. Anywhere else it prints nothing. */
export class StatusLine {
  readonly isLive: boolean
  readonly #timer: NodeJS.Timeout | undefined

  constructor({ modes }: Output, text: () => string) {
    this.isLive = isTerminal(process.stdout) && !modes.json && !modes.quiet
    let frame = 0
    const draw = (): void => {
      const line = `${FRAMES[frame++ % FRAMES.length]} ${printable(text())}`
      process.stdout.write(ERASE_LINE + line.slice(0, (process.stdout.columns || 80) - 1))
    }
    this.#timer = this.isLive ? setInterval(draw, FRAME_MS) : undefined
  }

  /** Makes room for other output. The line comes back below it. */
  clear(): void {
    if (this.isLive) process.stdout.write(ERASE_LINE)
  }

  close(): void {
    clearInterval(this.#timer)
    this.clear()
  }
}
