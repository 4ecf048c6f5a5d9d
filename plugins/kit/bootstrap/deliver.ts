import { createReadStream } from 'node:fs'
import { quote, type Shell } from '../ssh.ts'
import { type Artifact, restore } from '../toolchain/index.ts'
import type { BuildContext } from './locked.ts'

/** A file that a machine needs at /opt/slipway/NAME. */
export type Parcel = { name: string; sha256: string; open(): Promise<AsyncIterable<Uint8Array>> }

const RECEIVED = '/var/lib/slipway/artifacts'

/** Links each `NAME=DIGEST` of $PARCELS to a file with that digest, and prints the names for which there is none. */
const LINK = `
link() {
  local name=\${1%=*} digest=\${1#*=} file
  for file in /usr/share/slipway/artifacts/"$digest" ${RECEIVED}/"$digest"; do
    [[ -f $file && $(openssl dgst -sha256 -r "$file") = "$digest "* ]] || continue
    ln -sfn "$file" "/opt/slipway/$name"
    return
  done
  echo "$name"
}
mkdir -p /opt/slipway ${RECEIVED}
for parcel in $PARCELS; do link "$parcel" || echo "\${parcel%=*}" & done
wait`

export function binaryParcel(artifact: Artifact, { host, signal }: BuildContext): Parcel {
  return { ...artifact, open: async () => createReadStream(await restore(artifact, host, signal)) }
}

export function blobParcel(name: string, sha256: string, { blobs }: Pick<BuildContext, 'blobs'>): Parcel {
  return { name, sha256, open: async () => blobs.read(sha256) }
}

/** Sends over SSH only what neither the machine's image nor an earlier delivery has brought. */
export async function deliver(shell: Shell, parcels: Parcel[]): Promise<void> {
  const missing = await link(shell, parcels)
  if (missing.length === 0) return
  for (const parcel of missing) {
    const path = quote(`${RECEIVED}/${parcel.sha256}`)
    await shell.command(`cat >${path}.$$ && chmod 755 ${path}.$$ && mv ${path}.$$ ${path}`, await parcel.open())
  }
  const damaged = await link(shell, missing)
  if (damaged.length > 0) throw new Error(`${damaged.map(({ name }) => name).join(', ')} arrived with another digest.`)
}

async function link(shell: Shell, parcels: Parcel[]): Promise<Parcel[]> {
  const PARCELS = parcels.map(({ name, sha256 }) => `${name}=${sha256}`).join(' ')
  const missing = (await shell.script(LINK, { PARCELS })).split('\n')
  return parcels.filter(({ name }) => missing.includes(name))
}
