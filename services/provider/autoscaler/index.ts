import type { Context } from '../context.ts'
import { Buyer } from './buyer.ts'
import { Surveyor } from './surveyor.ts'

/** What the controllers that add and remove machines share. */
export type Autoscaler = { surveyor: Surveyor; buyer: Buyer }

export function createAutoscaler(context: Context): Autoscaler {
  return { surveyor: new Surveyor(context), buyer: new Buyer(context) }
}
