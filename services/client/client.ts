import type { JsonObject, Resource, ResourceKind } from '../../plugins/sdk/index.ts'
import { type Connection, type Options, type Query, unless } from './connection.ts'
import type { Upload } from './content.ts'
import { CLOUDIFY_API, cloudify, slipway } from './paths.ts'
import type * as api from './schemas/index.ts'

interface Collection<Item> {
  list(query?: Query): Promise<api.Listed<Item>>
  get(id: string, query?: Query): Promise<Item>
}

type Removable<Item> = Collection<Item> & { delete(id: string, query?: Query): Promise<Item> }

type Labelled<Item> = Removable<Item> & {
  search(rules: api.FilterRule[], query?: Query): Promise<api.Listed<Item>>
  setLabels(id: string, labels: Record<string, string>[]): Promise<Item>
  setVisibility(id: string, visibility: api.Visibility): Promise<Item>
}

export interface Client {
  readonly connection: Connection
  version(): Promise<api.Version>
  status(signal?: AbortSignal): Promise<api.Status>
  /** The id of the process that answers. */
  pid(signal?: AbortSignal): Promise<number>
  plan(params: api.PlanParams, upload: Upload, signal?: AbortSignal): Promise<api.Plan>
  session: {
    open(): Promise<api.Session>
    /** For a link that logs in once. */
    createCode(): Promise<api.LoginCode>
    openByCode(code: string): Promise<api.Session>
    close(): Promise<unknown>
  }
  packages: {
    /** Keeps it for an hour, for `staged_package` to name. The source is a file, or its URL. */
    stage(source: Upload | string, signal?: AbortSignal): Promise<api.StagedPackage>
    drop(id: string): Promise<unknown>
    shipped(): Promise<api.ShippedBlueprint[]>
  }
  blueprints: Labelled<api.Blueprint> & {
    /** It takes no upload when `params` name the package. */
    upload(id: string, params: api.UploadParams, upload?: Upload, signal?: AbortSignal): Promise<api.UploadedBlueprint>
    plan(id: string, question: api.PlanQuestion, signal?: AbortSignal): Promise<api.Plan>
  }
  deployments: Labelled<api.Deployment> & {
    create(id: string, deployment: api.NewDeployment): Promise<api.Deployment>
    update(id: string, update: api.NewUpdate): Promise<api.Update>
    evaluate(id: string, section: 'outputs' | 'capabilities'): Promise<JsonObject>
    lock(id: string): Promise<JsonObject>
    outdated(id: string): Promise<api.LockFindings>
  }
  executions: Collection<api.Execution> & {
    start(execution: api.NewExecution): Promise<api.Execution>
    act(id: string, action: api.ExecutionAction): Promise<api.Execution>
    /** From the event with that number on. */
    follow(id: string, from: number, signal?: AbortSignal): AsyncIterable<api.Progress>
  }
  events: Pick<Collection<api.Event>, 'list'>
  nodes: Pick<Collection<api.Node>, 'list'>
  nodeInstances: Collection<api.NodeInstance>
  secrets: Pick<Removable<api.Secret>, 'list' | 'delete'> & {
    get(key: string): Promise<api.OpenSecret>
    create(key: string, secret: api.NewSecret): Promise<api.Secret>
    update(key: string, change: api.SecretChange): Promise<api.Secret>
    rotateKey(): Promise<api.Rotation>
  }
  plugins: Collection<api.UploadedPlugin> & {
    delete(id: string, force?: boolean): Promise<api.UploadedPlugin>
    upload(query: Query, upload: Upload, signal?: AbortSignal): Promise<api.UploadedPlugin>
    uploadParts(parts: api.PluginParts, wagon?: Upload, signal?: AbortSignal): Promise<api.UploadedPlugin>
    builtIn(): Promise<api.BuiltInPlugin[]>
    resolve(name: string, versions?: string): Promise<api.PluginResolution | undefined>
  }
  tenants: Removable<api.Tenant> & {
    create(name: string): Promise<api.Tenant>
    setUser(tenant: string, username: string, role: string): Promise<api.Tenant>
    removeUser(tenant: string, username: string): Promise<api.Tenant>
  }
  users: Removable<api.User> & {
    me(): Promise<api.User>
    create(user: { username: string; password: string; role: string }): Promise<api.User>
    change(username: string, change: { password: string } | { role: string }): Promise<api.User>
  }
  tokens: Removable<api.Token> & {
    /** With a deployment, it is good for that one cluster's provider. */
    create(token: api.NewToken, deployment?: string): Promise<api.IssuedToken>
  }
  snapshots: Removable<api.Snapshot> & {
    create(id: string): Promise<api.Snapshot>
    download(id: string): AsyncIterable<Uint8Array>
    upload(id: string, upload: Upload): Promise<api.Snapshot>
    restore(id: string, key?: string): Promise<api.Restored>
    takeOver(takeover: api.NewTakeover): Promise<api.Takeover>
    authority(): Promise<api.Authority>
  }
  audit: Pick<Collection<api.AuditEntry>, 'list'>
  resources: {
    list(deployment?: string, kind?: ResourceKind): Promise<Resource[]>
    sweep(remove: boolean): Promise<api.Sweep>
    /** What an uninstall left in its cloud, because it was under Retain. */
    retained(deployment: string): Promise<Resource[]>
    /** Starts the removal of something that a cluster asked for. */
    release(deployment: string, key: string): Promise<Resource>
  }
  clusters: {
    status(deployment: string): Promise<api.Cluster>
    loads(deployment: string, nodes: string[]): Promise<api.NodeLoad[]>
    history(deployment: string, hours: number): Promise<api.ClusterSample[]>
    mixedImages(deployment: string): Promise<api.MixedImage[]>
    snapshots(deployment: string): Promise<api.EtcdSnapshot[]>
    planUpgrade(deployment: string, parameters: JsonObject): Promise<api.Upgrade>
    scale(deployment: string, pool: string, bounds: api.PoolBounds): Promise<Resource>
    kubeconfig(deployment: string, expiry?: string): Promise<api.Kubeconfig>
    /** Keeps a file for as long as the deployment exists, and returns its digest. */
    putBlob(deployment: string, upload: Upload, signal?: AbortSignal): Promise<string>
  }
}

/** Makes a request a form, though it has no file to send. */
const noFile = (): Upload => ({ size: 0, content: new Blob([]) })

export function createClient(connection: Connection): Client {
  const verb =
    (method: string) =>
    <Reply>(path: string, options?: Options): Promise<Reply> =>
      connection.call(method, path, options)
  const [get, put, post, patch, remove] = [verb('GET'), verb('PUT'), verb('POST'), verb('PATCH'), verb('DELETE')]

  const items = async <Item>(path: string, query?: Query): Promise<Item[]> =>
    (await get<{ items: Item[] }>(path, { query })).items

  function collection<Item>(name: string): Labelled<Item> {
    const one = (id: string): string => `${CLOUDIFY_API}/${name}/${encodeURIComponent(id)}`
    return {
      list: (query) => get(cloudify`/${name}`, { query }),
      get: (id, query) => get(one(id), { query }),
      delete: (id, query) => remove(one(id), { query }),
      search: (rules, query) => post(cloudify`/searches/${name}`, { query, body: { filter_rules: rules } }),
      setLabels: (id, labels) => patch(one(id), { body: { labels } }),
      setVisibility: (id, visibility) => patch(`${one(id)}/set-visibility`, { body: { visibility } }),
    }
  }

  return {
    connection,
    version: () => get(cloudify`/version`),
    status: (signal) => get(cloudify`/status`, { signal }),
    pid: async (signal) => (await get<{ pid: number }>(slipway`/process`, { signal })).pid,
    plan: (body, upload, signal) => post(slipway`/plans`, { body, upload, signal }),
    session: {
      open: () => post(slipway`/session`),
      createCode: () => post(slipway`/session/codes`),
      openByCode: (code) => post(slipway`/session/by-code`, { body: { code } }),
      close: () => remove(slipway`/session`),
    },
    packages: {
      stage: (source, signal) =>
        post(slipway`/packages`, {
          ...(typeof source === 'string'
            ? { body: { blueprint_archive_url: source }, upload: noFile() }
            : { upload: source }),
          signal,
        }),
      drop: (id) => remove(slipway`/packages/${id}`),
      shipped: () => items(slipway`/shipped-blueprints`),
    },
    blueprints: {
      ...collection('blueprints'),
      upload: (id, body, upload = noFile(), signal) => put(cloudify`/blueprints/${id}`, { body, upload, signal }),
      plan: (id, body, signal) => post(slipway`/blueprints/${id}/plans`, { body, signal }),
    },
    deployments: {
      ...collection('deployments'),
      create: (id, body) => put(cloudify`/deployments/${id}`, { body }),
      update: (id, body) => post(cloudify`/deployment-updates/${id}/update/initiate`, { body }),
      evaluate: async (id, section) =>
        (await get<Record<typeof section, JsonObject>>(cloudify`/deployments/${id}/${section}`))[section],
      lock: (id) => get(slipway`/deployments/${id}/lock`),
      outdated: (id) => get(slipway`/deployments/${id}/outdated`),
    },
    executions: {
      ...collection('executions'),
      start: (body) => post(cloudify`/executions`, { body }),
      act: (id, action) => post(cloudify`/executions/${id}`, { body: { action } }),
      follow: (id, from, signal) => connection.lines(slipway`/executions/${id}/events`, { query: { from }, signal }),
    },
    events: collection('events'),
    nodes: collection('nodes'),
    nodeInstances: collection('node-instances'),
    secrets: {
      ...collection<api.OpenSecret>('secrets'),
      create: (key, body) => put(cloudify`/secrets/${key}`, { body }),
      update: (key, body) => patch(cloudify`/secrets/${key}`, { body }),
      rotateKey: () => post(slipway`/key-rotations`),
    },
    plugins: {
      ...collection('plugins'),
      delete: (id, force) => remove(cloudify`/plugins/${id}`, { body: { force } }),
      upload: (query, upload, signal) => post(cloudify`/plugins`, { query, upload, signal }),
      uploadParts: (body, upload = noFile(), signal) => post(slipway`/plugins`, { body, upload, signal }),
      builtIn: () => items(slipway`/built-in-plugins`),
      resolve: (name, versions) =>
        unless('not_found_error', get(slipway`/plugin-resolution`, { query: { name, versions } })),
    },
    tenants: {
      ...collection('tenants'),
      create: (name) => post(cloudify`/tenants/${name}`),
      setUser: (tenant_name, username, role) =>
        put(cloudify`/tenants/users`, { body: { tenant_name, username, role } }),
      removeUser: (tenant_name, username) => remove(cloudify`/tenants/users`, { body: { tenant_name, username } }),
    },
    users: {
      ...collection('users'),
      me: () => get(cloudify`/user`),
      create: (body) => put(cloudify`/users`, { body }),
      change: (username, body) => post(cloudify`/users/${username}`, { body }),
    },
    tokens: {
      ...collection('tokens'),
      create: (body, id) => post(id ? slipway`/deployments/${id}/tokens` : cloudify`/tokens`, { body }),
    },
    snapshots: {
      ...collection('snapshots'),
      create: (id) => put(cloudify`/snapshots/${id}`),
      download: (id) => connection.download(cloudify`/snapshots/${id}/archive`),
      upload: (id, upload) => put(cloudify`/snapshots/${id}/archive`, { upload }),
      restore: (id, key) => post(cloudify`/snapshots/${id}/restore`, { body: { key } }),
      takeOver: (body) => post(slipway`/takeovers`, { body }),
      authority: () => get(slipway`/authority`),
    },
    audit: { list: (query) => get(slipway`/audit`, { query }) },
    resources: {
      list: (deployment_id, kind) => items(slipway`/resources`, { deployment_id, kind }),
      sweep: (remove) => post(slipway`/sweeps`, { body: { delete: remove } }),
      retained: (id) => items(slipway`/deployments/${id}/retained`),
      release: (id, key) => remove(slipway`/deployments/${id}/resources/${key}`),
    },
    clusters: {
      status: (id) => get(slipway`/deployments/${id}/cluster`),
      loads: (id, node) => items(slipway`/deployments/${id}/cluster/loads`, { node }),
      history: (id, hours) => items(slipway`/deployments/${id}/cluster/history`, { hours }),
      mixedImages: (id) => items(slipway`/deployments/${id}/cluster/mixed-images`),
      snapshots: (id) => items(slipway`/deployments/${id}/cluster/snapshots`),
      planUpgrade: (id, body) => post(slipway`/deployments/${id}/cluster/upgrade-plans`, { body }),
      scale: (id, pool, body) => patch(slipway`/deployments/${id}/cluster/pools/${pool}`, { body }),
      kubeconfig: (id, expiration_date) =>
        post(slipway`/deployments/${id}/cluster/kubeconfigs`, { body: { expiration_date } }),
      putBlob: async (id, upload, signal) =>
        (await post<{ digest: string }>(slipway`/deployments/${id}/blobs`, { upload, signal })).digest,
    },
  }
}
