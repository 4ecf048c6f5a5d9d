import { once } from 'node:events'
import { createServer } from 'node:http'
import type { Test } from 'tap'

/** For `setInputFiles`. */
export const fileOf = (name: string, content: Buffer | string) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
})

export const PLUGIN_YAML = 'plugins: {}\n'

/** Serves files on loopback, and returns the URL of their folder. */
export async function serveFiles(t: Test, files: Record<string, Buffer | string>): Promise<string> {
  const site = createServer(({ url }, response) =>
    response.writeHead(url.slice(1) in files ? 200 : 404).end(files[url.slice(1)]),
  )
  await once(site.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => site.close())
  return `http://127.0.0.1:${site.address().port}`
}
