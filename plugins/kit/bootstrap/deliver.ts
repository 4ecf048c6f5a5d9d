import type { DeploymentContext } from '../../sdk/index.ts'
import { quote } from '../../sdk/posix.ts'
import type { Shell } from '../ssh.ts'
import type { Release } from '../toolchain/index.ts'

/** A file that a machine needs at /opt/slipway/NAME. `release` is where it may find that by itself. */
export type Parcel = { name: string; sha256: string; release?: Release; open(): Promise<AsyncIterable<Uint8Array>> }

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

/** Failing is fine, and so is another build than the lock's: LINK finds that out, and the file is then sent. */
const DOWNLOAD = `
file=${RECEIVED}/$DIGEST
unpack() { if [ -n "$MEMBER" ]; then tar --extract --gzip --to-stdout "$MEMBER"; else cat; fi; }
curl --fail --silent --location --globoff --connect-timeout 5 --speed-limit 100000 --speed-time 20 "$URL" | unpack >"$file.$$" &&
  chmod 755 "$file.$$" && mv "$file.$$" "$file" || rm "$file.$$"`

export function blobParcel(name: string, sha256: string, { blobs }: Pick<DeploymentContext, 'blobs'>): Parcel {
  return { name, sha256, open: async () => blobs.read(sha256) }
}

/** Sends over SSH only what the machine neither has nor can download. */
export async function deliver(shell: Shell, parcels: Parcel[]): Promise<void> {
  const missing = await download(shell, await link(shell, parcels))
  if (missing.length === 0) return
  for (const parcel of missing) {
    const path = quote(`${RECEIVED}/${parcel.sha256}`)
    await shell.command(`cat >${path}.$$ && chmod 755 ${path}.$$ && mv ${path}.$$ ${path}`, await parcel.open())
  }
  const damaged = await link(shell, missing)
  if (damaged.length > 0) throw new Error(`${damaged.map(({ name }) => name).join(', ')} arrived with another digest.`)
}

/** Returns those that are still missing. */
async function download(shell: Shell, parcels: Parcel[]): Promise<Parcel[]> {
  const downloads = parcels.flatMap(({ sha256, release }) =>
    release ? [shell.script(DOWNLOAD, { DIGEST: sha256, URL: release.url, MEMBER: release.member ?? '' })] : [],
  )
  await Promise.all(downloads)
  return downloads.length > 0 ? link(shell, parcels) : parcels
}

async function link(shell: Shell, parcels: Parcel[]): Promise<Parcel[]> {
  const PARCELS = parcels.map(({ name, sha256 }) => `${name}=${sha256}`).join(' ')
  const missing = (await shell.script(LINK, { PARCELS })).split('\n')
  return parcels.filter(({ name }) => missing.includes(name))
}
