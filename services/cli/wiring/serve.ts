import type { Outset } from '../local-manager.ts'
import { flag, type Spec } from '../spec.ts'

export const command: Spec<{ port?: number; host?: string; background?: boolean }> = {
  usage: '',
  flags: [
    flag('--port <port>', 'The port to listen on (default: SLIPWAY_PORT, or 7470)', { whole: true }),
    flag('--host <address>', 'The address to listen on (default: SLIPWAY_HOST, or loopback)'),
    flag('--background', '', { hidden: true }),
  ],
  examples: ['serve', 'serve --port 8080'],
  async run(given, session) {
    const tell = (outset: Outset): unknown => given.background && process.connected && process.send?.(outset, () => {})
    const { interrupted } = session
    const [{ runManager }, { HomeTaken }] = await Promise.all([import('./manager.ts'), import('./engine.ts')])
    try {
      await runManager(given, interrupted, (url) => {
        if (!given.background) return session.out.result({ url, pid: process.pid }, `Listening at ${url}`)
        tell({ ready: true })
      })
    } catch (error) {
      tell({ failed: Object(error).message, isTaken: error instanceof HomeTaken })
      throw error
    }
  },
}
