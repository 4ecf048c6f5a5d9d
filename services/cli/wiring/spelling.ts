import { distance } from '../../dsl/suggest.ts'
import { SETTINGS } from '../settings.ts'

const PREFIX = 'SLIPWAY_'
const KNOWN = Object.keys(SETTINGS).filter((name) => name.startsWith(PREFIX))
const TAILS = KNOWN.map((name) => name.slice(PREFIX.length))

/** Of a name this short, two slips make another word. */
const SHORT_NAME = 7
/** Without one of these, a process would make a store or a key of its own. So even a longer name is taken for it. */
const GRAVEST = ['DATABASE_URL', 'SECRET_KEY']

/** Kubernetes sets these in every pod beside a Service whose name starts with `slipway`. */
const SERVICE_LINK = /_SERVICE_(HOST|PORT)(_|$)|_PORT_\d+_[A-Z]+/

/** Other words for what a setting's name says. */
const SYNONYMS: Record<string, string> = {
  DB: 'DATABASE',
  MASTER: 'SECRET',
  POSTGRES: 'DATABASE',
  POSTGRESQL: 'DATABASE',
  SSL: 'TLS',
  USER: 'USERNAME',
  URI: 'URL',
}

/** The setting that a name was most likely meant to be, in any letter case. */
function meantBy(name: string): string | undefined {
  const [, head = '', rest = ''] = /^([a-z]+)[_-](.+)$/i.exec(name) ?? []
  const tail = rest
    .toUpperCase()
    .split(/[_-]/)
    .map((word) => SYNONYMS[word] ?? word)
    .join('_')
  if (head.toUpperCase() !== 'SLIPWAY')
    return distance(head.toUpperCase(), 'SLIPWAY', 1) <= 1 && TAILS.includes(tail) ? tail : undefined
  const slips = tail.length > SHORT_NAME ? 2 : 1
  return (
    TAILS.find((known) => distance(tail, known, slips) <= slips) ??
    TAILS.find((known) => known.startsWith(`${tail}_`)) ??
    GRAVEST.find((known) => tail.startsWith(`${known}_`))
  )
}

/**
 * `misspelt` has a sentence for each variable that looks like a setting and is none. `unknown` are the others of
 * Slipway's prefix, which may well be a script's own.
 */
export function checkSpelling(env: NodeJS.ProcessEnv): { misspelt: string[]; unknown: string[] } {
  const passedOn: string[] = env.SLIPWAY_PASS_ENV?.match(/[^\s,]+/g) ?? []
  const strangers = Object.entries(env)
    .filter(([name]) => !KNOWN.includes(name) && !passedOn.includes(name) && !SERVICE_LINK.test(name))
    .filter(([, value]) => value?.trim() && !value.startsWith('tcp://'))
    .map(([name]) => ({ name, meant: meantBy(name) }))
  return {
    misspelt: strangers.flatMap(({ name, meant }) =>
      meant ? [`${name} is not a setting. Did you mean ${PREFIX}${meant}? If not, unset it.`] : [],
    ),
    unknown: strangers.filter(({ name, meant }) => !meant && name.startsWith(PREFIX)).map(({ name }) => name),
  }
}
