import type { Outgoing } from './transport.ts'

/** Bytes to send, whose number is known. A browser can send only a Blob, and tells how far it is. */
export type Upload = { size: number; content: AsyncIterable<Uint8Array> | Blob; onProgress?: Outgoing['onProgress'] }

export const encode = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text)

/** A request's body: JSON, a file, or a form of both. */
export function contentOf(
  body: unknown,
  upload: Upload | undefined,
): { type: string; size: number; body: Outgoing['body'] } | undefined {
  if (body === undefined) return upload && { type: 'application/octet-stream', size: upload.size, body: upload.content }
  const json = JSON.stringify(body)
  if (!upload) return { type: 'application/json', size: encode(json).length, body: json }

  const boundary = crypto.getRandomValues(new Uint32Array(4)).join('-')
  const part = (name: string): string => `--${boundary}\r\nContent-Disposition: form-data; name=${name}\r\n\r\n`
  const head = encode(`${part('"params"')}${json}\r\n${part('"blueprint_archive"; filename="package"')}`)
  const tail = encode(`\r\n--${boundary}--\r\n`)
  async function* form(content: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    yield head
    yield* content
    yield tail
  }
  const size = head.length + upload.size + tail.length
  const parts = 'stream' in upload.content ? new Blob([head, upload.content, tail]) : form(upload.content)
  return { type: `multipart/form-data; boundary=${boundary}`, size, body: parts }
}
