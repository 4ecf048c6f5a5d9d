import { z } from 'zod'
import {
  ADDRESS_ANNOTATION as ADDRESS,
  INTERNAL_ANNOTATION as INTERNAL,
  SOURCE_RANGES_ANNOTATION as SOURCE_RANGES,
} from '../../client/cluster-names.ts'
import { MEANT_FOR_US } from '../model/service.ts'
import type { Checked } from '../runtime/errors.ts'

export { ADDRESS, SOURCE_RANGES }
export const CLOUD = 'slipway.io/lb-cloud'
const PROXY_PROTOCOL = 'slipway.io/lb-proxy-protocol'
const DRAIN = 'slipway.io/lb-drain-seconds'

/** Well within the time after which scale-down gives a node up. */
const LONGEST_DRAIN_SECONDS = 300
const SECONDS = `a whole number from 0 to ${LONGEST_DRAIN_SECONDS}`

const Flag = z.stringbool({ truthy: ['true'], falsy: ['false'], error: '"true" or "false"' }).optional()

const Ours = z.object({
  [ADDRESS]: z
    .string()
    .toLowerCase()
    .regex(
      /^[a-z]([a-z\d-]{0,61}[a-z\d])?$/,
      'a name of your choice, such as "shop": a letter, then letters, digits and hyphens',
    )
    .optional(),
  [CLOUD]: z.string().toLowerCase().optional(),
  [INTERNAL]: Flag,
  [PROXY_PROTOCOL]: Flag,
  [DRAIN]: z
    .string()
    .regex(/^\d+$/, SECONDS)
    .transform(Number)
    .refine((seconds) => seconds <= LONGEST_DRAIN_SECONDS, SECONDS)
    .optional(),
})

export type Settings = {
  /** The name of a reserved address, in the Service's namespace. */
  addressName: string | undefined
  /** The name of an IaaS plugin, or of a pool. */
  cloud: string | undefined
  internal: boolean
  proxyProtocol: boolean
  drainSeconds: number | undefined
}

export function settingsIn(annotations: Record<string, string>): Checked<Settings> {
  const known = Object.keys(Ours.shape)
  const unknown = Object.keys(annotations).find((key) => MEANT_FOR_US.test(key) && !known.includes(key))
  if (unknown) return { problem: `The annotation ${unknown} is unknown. Use one of ${known.join(', ')}.` }
  const { data, error } = Ours.safeParse(Object.fromEntries(known.map((key) => [key, annotations[key]?.trim()])))
  if (!data) {
    const faults = error.issues.map(({ path: [key], message }) => {
      const given = JSON.stringify(annotations[String(key)]?.slice(0, 80))
      return `The annotation ${String(key)} is ${given}. Set it to ${message}.`
    })
    return { problem: faults.join(' ') }
  }
  return {
    value: {
      addressName: data[ADDRESS],
      cloud: data[CLOUD],
      internal: data[INTERNAL] ?? false,
      proxyProtocol: data[PROXY_PROTOCOL] ?? false,
      drainSeconds: data[DRAIN],
    },
  }
}

/** A chart that was written for one cloud may count on these, even to keep its balancer off the Internet. */
export function warningAboutOthers(annotations: Record<string, string>): string | undefined {
  const ignored = Object.keys(annotations).filter((key) => key !== SOURCE_RANGES && !MEANT_FOR_US.test(key))
  if (ignored.length === 0) return undefined
  return `Another provider's annotations have no effect here: ${ignored.join(', ')}. Ours are ${Object.keys(Ours.shape).join(', ')}.`
}
