import { z } from 'zod'
import { PluginError } from '../../sdk/index.ts'
import type { Client } from './client.ts'
import { Fault, GONE, LocalizedFault } from './faults.ts'
import { many, Reference, understand } from './shapes.ts'
import { type Fields, type Ref, typed } from './xml.ts'

/** What to read of one type of object. The shape's keys are paths of properties, such as `config.uuid`. */
type View<Shape extends z.ZodObject> = { type: string; shape: Shape }

export type Seen<Shape extends z.ZodObject> = z.output<Shape> & { ref: Ref }

const Content = z.object({
  obj: Reference,
  propSet: many(z.object({ name: z.string(), val: z.unknown() })),
  missingSet: many(z.object({ path: z.string(), fault: LocalizedFault })),
})
const Page = z.object({ token: z.string().optional(), objects: many(Content) })
// Go writes an empty result as an empty element, and vCenter leaves it out.
const PageOrNone = z.preprocess((value) => value || {}, Page)

/** A property that could not be read must not pass for one that is unset. */
function propertiesOf<Shape extends z.ZodObject>(shape: Shape, content: z.infer<typeof Content>): Seen<Shape>[] {
  const { obj: ref, propSet, missingSet } = content
  const [fault] = missingSet.map(({ path, fault }) => new Fault(`to tell ${path} of ${ref.id}`, fault))
  if (fault && GONE.test(fault.code)) return []
  if (fault) throw fault
  const properties = Object.fromEntries(propSet.map(({ name, val }) => [name, val]))
  return [{ ...(understand(shape, properties, ref.id) as z.output<Shape>), ref }]
}

function retrieve<Shape extends z.ZodObject>(
  { session, signal }: Client,
  { type, shape }: View<Shape>,
  objectSet: Fields[],
): Promise<Seen<Shape>[]> {
  const propSet = { type, pathSet: Object.keys(shape.shape) }
  const specSet = { propSet, objectSet, reportMissingObjectsInResults: true }
  // A page's token is good for one login only.
  return session.run(signal, async ({ managers, send }) => {
    const ask = (method: string, fields: Fields): Promise<z.infer<typeof Page>> =>
      send({ method, fields: { _this: managers.propertyCollector, ...fields }, answer: PageOrNone })
    let page = await ask('RetrievePropertiesEx', { specSet, options: {} })
    const contents = page.objects
    while (page.token) {
      page = await ask('ContinueRetrievePropertiesEx', { token: page.token })
      contents.push(...page.objects)
    }
    return contents.flatMap((content) => propertiesOf(shape, content))
  })
}

/** Those that are gone are left out. */
export async function readAll<Shape extends z.ZodObject>(
  client: Client,
  view: View<Shape>,
  refs: Ref[],
): Promise<Seen<Shape>[]> {
  const objectSet = refs.map((obj) => ({ obj }))
  return refs.length > 0 ? retrieve(client, view, objectSet) : []
}

export async function read<Shape extends z.ZodObject>(
  client: Client,
  ref: Ref,
  shape: Shape,
): Promise<Seen<Shape> | undefined> {
  return (await readAll(client, { type: ref.type, shape }, [ref]))[0]
}

/** For what was there a moment ago. */
export async function readPresent<Shape extends z.ZodObject>(
  client: Client,
  ref: Ref,
  shape: Shape,
): Promise<Seen<Shape>> {
  const seen = await read(client, ref, shape)
  if (!seen) throw new PluginError('transient', `vCenter no longer shows the ${ref.type} ${ref.id}.`)
  return seen
}

/** The objects that a property leads to. `deep` follows the same property on from them. */
export function readLinked<Shape extends z.ZodObject>(
  client: Client,
  view: View<Shape>,
  { from, path, deep }: { from: Ref; path: string; deep?: boolean },
): Promise<Seen<Shape>[]> {
  const step = { name: path, type: from.type, path, skip: false, selectSet: deep ? { name: path } : undefined }
  return retrieve(client, view, [{ obj: from, skip: true, selectSet: typed('TraversalSpec', step) }])
}
