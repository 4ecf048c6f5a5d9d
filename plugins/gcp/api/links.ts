// Google refers to a resource by a URL. Its id, to Slipway, is the path: projects/P/SCOPE/TYPE/NAME.

export type Link = string | null | undefined

const ROOT = 'https://www.googleapis.com/compute/v1/'

export const NAME = '[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?'

export function idIn(link: Link): string {
  return (link ?? '').replace(/^https:\/\/[^/]+\/compute\/\w+\//, '')
}

/** A few fields take nothing shorter. */
export function urlOf(id: string): string {
  return ROOT + id
}

export function nameIn(link: Link): string {
  return link?.split('/').at(-1) ?? ''
}

/** `global`, `regions/REGION` or `zones/ZONE`. */
export function scopeIn(link: Link): string {
  return idIn(link).split('/').slice(2, -2).join('/')
}

export function zoneIn(link: Link): string {
  return nameIn(scopeIn(link))
}

/** The SDK's parameters for a scope. */
export function placeAt(scope: string): { zone?: string; region?: string } {
  const [level, name] = scope.split('/')
  if (level === 'zones') return { zone: name }
  return level === 'regions' ? { region: name } : {}
}
