import ssh2 from 'ssh2'
import { z } from 'zod'
import { Port } from './ranges.ts'
import type { Login } from '../sdk/index.ts'

// Settings that lead to a host which was there before Slipway.

const PUBLIC_KEY = /(?:^|\s)(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(?:256|384|521))\s+([A-Za-z\d+/=]+)/g

/** Takes a `.pub` file, lines of `known_hosts`, or what ssh-keyscan prints. */
export const HostKeys = z
  .string('expected a line of /etc/ssh/ssh_host_ed25519_key.pub, by which the host is known')
  .transform((text) => [...text.matchAll(PUBLIC_KEY)].map(([, type, key]) => `${type} ${key}`))
  .refine((keys) => keys.length > 0, 'expected a public key such as "ssh-ed25519 AAAA…", not its fingerprint')

export const PrivateKey = z
  .string()
  .transform((text) => `${text.trim().replaceAll('\r\n', '\n')}\n`)
  .refine((text) => {
    const key = ssh2.utils.parseKey(text)
    return !(key instanceof Error) && key.isPrivateKey()
  }, 'expected the whole of a private key file that has no passphrase')

export const Door = z.strictObject({
  address: z.string().trim().toLowerCase().pipe(z.hostname('expected an IPv4 address or a host name')),
  port: Port.optional(),
  user: z.string().trim().min(1).optional(),
  host_key: HostKeys,
  private_key: PrivateKey.optional(),
})

export type Door = z.infer<typeof Door>

/** What a door leaves out. */
type Defaults = { private_key: string; user?: string | undefined; jump_host?: Door | null | undefined }

export function loginAt(door: Door, { private_key, user, jump_host }: Defaults): Login {
  return {
    address: door.address,
    ...(door.port && { port: door.port }),
    user: door.user ?? user ?? 'root',
    privateKey: door.private_key ?? private_key,
    hostKeys: door.host_key,
    ...(jump_host && { jump: loginAt(jump_host, { private_key, user }) }),
  }
}
