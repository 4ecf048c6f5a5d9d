import { z } from 'zod'

/** Text such as `10m`, as so many of the smallest unit. */
function quantity(units: Record<string, number>, example: string): z.ZodType<number> {
  const factors = new Map(Object.entries(units))
  return z.string().transform((text, context) => {
    const parts = [...text.toLowerCase().matchAll(/(\d+(?:\.\d+)?) *([a-z]+) *|./g)]
    const total = parts.reduce(
      (sum, [, count, unit = '']) => sum + Number(count) * (factors.get(unit) ?? Number.NaN),
      0,
    )
    if (parts.length > 0 && Number.isSafeInteger(Math.round(total))) return Math.round(total)
    context.addIssue(`expected a number and a unit, such as ${example}`)
    return z.NEVER
  })
}

export const Milliseconds = quantity({ ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }, '90s, 10m or 1h30m')

export const Never = z.stringbool({ truthy: [], falsy: ['never'] }).transform(() => undefined)

export const Bytes = quantity(
  { mi: 2 ** 20, mib: 2 ** 20, gi: 2 ** 30, gib: 2 ** 30, ti: 2 ** 40, tib: 2 ** 40, mb: 1e6, gb: 1e9, tb: 1e12 },
  '512Mi or 10Gi',
)

/** Cores as Kubernetes writes them, such as `2`, `0.5` or `500m`, in thousandths. */
export const Millicores = z.coerce
  .string()
  .regex(/^(\d+m|\d+(\.\d{1,3})?)$/, 'expected a number of cores, such as 2 or 500m')
  .transform((text) => Math.round(Number.parseFloat(text) * (text.endsWith('m') ? 1 : 1000)))

export const KubernetesVersion = z
  .string()
  .regex(/^v?1\.\d+\.\d+$/, 'expected an exact version, such as 1.34.3')
  .transform((version) => version.replace('v', ''))
