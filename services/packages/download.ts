import { lookup } from 'node:dns'
import { rm, writeFile } from 'node:fs/promises'
import type { IncomingMessage } from 'node:http'
import { isIP, type LookupFunction } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { LIMITS } from '../dsl/limits.ts'
import { type Allow, isAllowed } from './addresses.ts'
import { ARCHIVE_LIMITS } from './archives/limits.ts'
import { PackageError, reasonOf } from './errors.ts'
import { decode, megabytes } from './files.ts'

export interface FetchOptions {
  /** Public addresses unless set. */
  allow?: Allow
  signal?: AbortSignal
}

const MOST_REDIRECTS = 10
const SILENCE_SECONDS = 30
const IMPORT_SECONDS = 120

/** Streams a URL into a file, and leaves no file if it fails. */
export async function download(url: string, toFile: string, options: FetchOptions = {}): Promise<void> {
  try {
    await writeFile(toFile, bodyOf(url, options, ARCHIVE_LIMITS.archiveBytes))
  } catch (error) {
    await rm(toFile, { force: true })
    options.signal?.throwIfAborted()
    throw new PackageError(`cannot download ${withoutSecrets(url)}: ${reasonOf(error)}`)
  }
}

/** Fetches an import. A failure's message is only the reason. */
export async function fetchText(url: string, options: FetchOptions): Promise<string> {
  // A server that drips bytes is never silent, and would hold an upload for ever.
  const deadline = AbortSignal.timeout(IMPORT_SECONDS * 1000)
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline
  try {
    return decode(await buffer(bodyOf(url, { ...options, signal }, LIMITS.fileSize)))
  } catch (error) {
    options.signal?.throwIfAborted()
    throw new PackageError(deadline.aborted ? `it took more than the limit of ${IMPORT_SECONDS} s` : reasonOf(error))
  }
}

/** Without the user, the password and the query, where a signed URL has its token. */
function withoutSecrets(url: string): string {
  return url.replace(/\/\/.*@/s, '//').replace(/\?.*/s, '')
}

async function open(address: string, options: FetchOptions): Promise<IncomingMessage> {
  let url = parseUrl(address)
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await request(url, options)
    const { statusCode = 0, headers } = response
    if (statusCode === 200) return response
    response.destroy()
    if (statusCode < 300 || statusCode >= 400 || !headers.location) throw new Error(`the server answered ${statusCode}`)
    // Only a relative location keeps the URL's password, so it never reaches another host.
    url = parseUrl(headers.location, url)
  }
  throw new Error(`it redirects more than ${MOST_REDIRECTS} times`)
}

function parseUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href)
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new Error(`it ${base ? 'redirects to something that ' : ''}is not an http or https URL`)
}

async function request(url: URL, { allow, signal }: FetchOptions): Promise<IncomingMessage> {
  const host = url.hostname.replace(/^\[|\]$/g, '')
  // An address is connected to without a look-up.
  if (isIP(host) && !isAllowed(host, host, allow)) throw refusal(host)
  const { get } = url.protocol === 'https:' ? await import('node:https') : await import('node:http')
  const settings = { signal, agent: false, lookup: guardedLookup(allow), timeout: SILENCE_SECONDS * 1000 }
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined
    const outgoing = get(url, { ...settings, headers: { 'user-agent': 'slipway' } }, (incoming) =>
      resolve((response = incoming)),
    )
    outgoing.on('error', reject)
    outgoing.on('timeout', () =>
      (response ?? outgoing).destroy(new Error(`the server was silent for ${SILENCE_SECONDS} s`)),
    )
  })
}

/** Filters the very addresses that the socket goes on to use, so a name cannot resolve differently in between. */
function guardedLookup(allow: Allow | undefined): LookupFunction {
  return (host, options, done) => {
    lookup(host, { ...options, all: true }, (failure, addresses) => {
      try {
        if (failure) throw failure
        const allowed = addresses.filter(({ address }) => isAllowed(host, address, allow))
        if (!allowed[0]) throw refusal(host)
        done(null, options.all ? allowed : allowed[0].address, allowed[0].family)
      } catch (error) {
        done(error as Error, [])
      }
    })
  }
}

function refusal(host: string): Error {
  return new Error(`this manager may not fetch from ${host}; its administrator can add it to the allowed hosts`)
}

async function* bodyOf(url: string, options: FetchOptions, limit: number): AsyncGenerator<Buffer> {
  const response = await open(url, options)
  const declared = Number(response.headers['content-length'] ?? 0)
  let received = 0
  for await (const chunk of response as AsyncIterable<Buffer>) {
    received += chunk.length
    if (Math.max(declared, received) > limit) throw new Error(`it is larger than the limit of ${megabytes(limit)}`)
    yield chunk
  }
}
