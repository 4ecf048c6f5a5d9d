import type { Iaas } from '../../../plugins/sdk/index.ts'
import type { Metrics } from '../metrics.ts'
import { failureOf } from '../retry.ts'

const PARTS: unknown[] = ['catalog', 'networks', 'machines', 'volumes', 'loadBalancers', 'snapshots', 'addresses']

type Ending = (outcome: string) => void

async function* listing(items: AsyncIterable<unknown>, end: Ending): AsyncIterable<unknown> {
  let outcome = 'ok'
  try {
    yield* items
  } catch (error) {
    outcome = failureOf(error).kind
    throw error
  } finally {
    end(outcome)
  }
}

function watched(result: unknown, end: Ending): unknown {
  if (Symbol.asyncIterator in Object(result)) return listing(result as AsyncIterable<unknown>, end)
  void Promise.resolve(result).then(
    () => end('ok'),
    (error: unknown) => end(failureOf(error).kind),
  )
  return result
}

/** The same cloud, with every call of its parts counted and timed, such as `machines.ensure`. */
export function metered(cloud: Iaas, iaas: string, { cloudCalls, cloudCallSeconds }: Metrics): Iaas {
  function begin(call: string): Ending {
    const stop = cloudCallSeconds.startTimer({ iaas, call })
    return (outcome) => {
      stop()
      cloudCalls.inc({ iaas, call, outcome })
    }
  }
  const meteredPart = (part: object, partName: string): object =>
    new Proxy(part, {
      get(_, name) {
        const member: unknown = Reflect.get(part, name)
        if (typeof member !== 'function') return member
        return (...args: unknown[]) => {
          const end = begin(`${partName}.${String(name)}`)
          return watched(member.apply(part, args), end)
        }
      },
    })
  return new Proxy(cloud, {
    get(_, name) {
      const member: unknown = Reflect.get(cloud, name)
      if (typeof member === 'function') return member.bind(cloud)
      return member && PARTS.includes(name) ? meteredPart(member, String(name)) : member
    },
  })
}
