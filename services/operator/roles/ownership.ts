import { load } from 'js-yaml'
import type { AnyObject, Metadata, ObjectApi, Served } from '../../../plugins/kit/kubernetes/index.ts'
import { keyOf } from '../../provider/kube/objects.ts'
import { PRIMARY, PRIMARY_TYPE } from '../dependents.ts'
import { canOwn, ownerReferenceTo, qualifiedKind, type Resource } from '../resource.ts'

/** The resource that a run is for, and who hears of what it does. */
export type Patron = {
  owner: Resource
  objects: ObjectApi
  /** Resolves once the changes to that kind are watched, if they are to be. */
  follow(served: Served, namespace: string | undefined): Promise<unknown>
  /** Takes an object's uid, and then its new version or `deleted`. */
  made(change: string): void
}

type Call = { method: string; path: string; type: string; body: Buffer }
type Target = { served: Served; namespace: string | undefined; name: string | undefined }
type Marks = Pick<Metadata, 'ownerReferences' | 'annotations'>
type Answer = { kind?: string; metadata?: Metadata; details?: { uid?: string } }

type Interception = { body: Buffer | undefined; answered(answer: Answer): Promise<void> }

/** An object or a collection. A subresource does not match, nor anything else that is served. */
const PATH = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/

async function targetOf(path: string, objects: ObjectApi): Promise<Target | undefined> {
  const [, core, grouped, namespace, plural, name] = PATH.exec(path.replace(/\?.*/, '')) ?? []
  const apiVersion = core ?? grouped
  const served = apiVersion ? await objects.discover(apiVersion, (one) => one.plural === plural) : undefined
  // A review or a token request is a question, and is not stored.
  return served?.verbs.includes('watch') ? { served, namespace, name: name && decodeURIComponent(name) } : undefined
}

function marksFor(owner: Resource, namespace: string | undefined): Marks {
  if (canOwn(owner, namespace)) return { ownerReferences: [ownerReferenceTo(owner)] }
  return { annotations: { [PRIMARY]: keyOf(owner), [PRIMARY_TYPE]: qualifiedKind(owner.api) } }
}

/** Those that resources of the owner's kind have on an object. */
function marksOn({ ownerReferences = [], annotations = {} }: Metadata, owner: Resource): Marks {
  const type = qualifiedKind(owner.api)
  const references = ownerReferences.filter((reference) => qualifiedKind(reference) === type)
  return {
    ...(references.length > 0 && { ownerReferences: references }),
    ...(annotations[PRIMARY_TYPE] === type && {
      annotations: { [PRIMARY]: annotations[PRIMARY] ?? '', [PRIMARY_TYPE]: type },
    }),
  }
}

function withMarks(object: AnyObject, { ownerReferences, annotations }: Marks): AnyObject {
  const metadata = { ...object.metadata }
  const given = metadata.ownerReferences ?? []
  if (annotations) metadata.annotations = { ...metadata.annotations, ...annotations }
  if (ownerReferences)
    metadata.ownerReferences = [...given, ...ownerReferences.filter(({ uid }) => !given.some((one) => one.uid === uid))]
  return { ...object, metadata }
}

/** The object that a call sends, if the call could create one or drop its owners. What cannot be read is the server's to refuse. */
function objectIn({ method, type, body }: Call): AnyObject | undefined {
  if (!['POST', 'PUT', 'PATCH'].includes(method) || !/json|yaml|^$|\*/.test(type)) return undefined
  try {
    const text = body.toString()
    const object = Object(type.includes('yaml') && !text.startsWith('{') ? load(text) : JSON.parse(text))
    const isMerge = method === 'PATCH' && !type.includes('apply-patch')
    return (isMerge ? object.metadata?.ownerReferences : object.metadata) === undefined ? undefined : object
  } catch {
    return undefined
  }
}

/** A new object becomes the owner's. One that exists keeps the owner that it has, so a run never takes over what it found. */
async function marked(
  object: AnyObject,
  { served, namespace, name }: Target,
  { owner, objects }: Patron,
): Promise<AnyObject> {
  const present = name === undefined ? undefined : await objects.find({ ...served, name, namespace })
  return withMarks(object, present ? marksOn(present.metadata, owner) : marksFor(owner, namespace))
}

/** Says what to do about a role's call to the API. Undefined lets it pass untouched. */
export async function intercept(call: Call, patron: Patron): Promise<Interception | undefined> {
  const target = await targetOf(call.path, patron.objects)
  if (!target || (call.method !== 'POST' && !target.name) || /[?&]watch=/.test(call.path)) return undefined
  const object = objectIn(call)
  const sent = object && (await marked(object, target, patron))
  const follow = async (metadata: Metadata | undefined): Promise<void> => {
    if (metadata && Object.keys(marksOn(metadata, patron.owner)).length > 0)
      await patron.follow(target.served, target.namespace)
  }
  await follow(sent?.metadata)
  return {
    body: sent && Buffer.from(JSON.stringify(sent)),
    async answered({ kind, metadata, details }) {
      if (call.method === 'DELETE') patron.made(`${kind === 'Status' ? details?.uid : metadata?.uid} deleted`)
      else if (call.method !== 'GET') patron.made(`${metadata?.uid} ${metadata?.resourceVersion}`)
      // After a restart, this is how the operator learns which kinds its roles have made.
      await follow(metadata)
    },
  }
}
