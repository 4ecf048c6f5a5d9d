export type Outgoing = {
  method: string
  url: URL
  headers: Record<string, string>
  body?: string | AsyncIterable<Uint8Array> | Blob | undefined
  /** Told which part of a Blob has been sent, from 0 to 1. */
  onProgress?: ((part: number) => void) | undefined
  signal?: AbortSignal | undefined
  /** Gives up when nothing has arrived for this long. */
  silenceMs?: number | undefined
}

/** Read the body in one way only. A browser downloads by a link, so its transport has no `bytes`. */
export type Incoming = { status: number; text: AsyncIterable<string>; bytes?: AsyncIterable<Uint8Array> }

/** Carries one request. The client knows no more of its platform than this, so it runs in a browser too. */
export type Transport = (request: Outgoing) => Promise<Incoming>
