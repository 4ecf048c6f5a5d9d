import type { Kysely } from 'kysely'

/** A column that holds JSON text. Times are milliseconds since 1970, and flags are 0 or 1, in both databases. */
type JsonText = string
type Flag = 0 | 1

export type Visibility = 'private' | 'tenant' | 'global'

export type TenantRole = 'admin' | 'user' | 'viewer'

export type Owned = { tenant: string; visibility: Visibility; createdBy: string; createdAt: number }

export const OWNED_TABLES = ['deployments', 'blueprints', 'plugins', 'secrets'] as const

export type Tables = {
  settings: { name: string; value: string }
  dataKeys: { id: string; wrapped: string; createdAt: number }
  tenants: { name: string; createdAt: number }
  users: { name: string; passwordHash: string; role: 'sys_admin' | 'default'; createdAt: number }
  memberships: { username: string; tenant: string; role: TenantRole }
  clusterAccounts: { deployment: string; name: string; username: string }
  auditEntries: {
    id: string
    at: number
    username: string
    tenant: string | null
    address: string
    method: string
    path: string
    action: string
    subject: JsonText
    /** Null until the request is answered. */
    status: number | null
  }
  tokens: {
    id: string
    secretHash: string
    /** A token stands for a user, or for the provider of one deployment. */
    username: string | null
    deployment: string | null
    description: string
    createdAt: number
    expiresAt: number | null
  }
  sessions: {
    secretHash: string
    /** A code is exchanged for a session, once. */
    kind: 'session' | 'code'
    username: string
    expiresAt: number
    /** When the token that opened it expires, if one did. */
    grantsUntil: number | null
    /** That token, with which it ends. */
    token: string | null
  }
  secrets: Owned & { key: string; sealed: string; hidden: Flag; updatedAt: number }

  blobs: { digest: string; size: number }
  blobChunks: { digest: string; position: number; data: Buffer }
  blobHolds: { holder: string; digest: string; createdAt: number }

  blueprints: Owned & { uid: string; id: string; digest: string; mainFile: string; description: string | null }
  blueprintModels: { blueprint: string; outline: JsonText; model: JsonText; imports: JsonText }
  plugins: Owned & {
    id: string
    name: string
    version: string
    platform: string
    digest: string
    /** The text of its plugin.yaml. */
    definition: string
    details: JsonText
  }
  labels: { owner: string; key: string; value: string; createdBy: string; createdAt: number; position: number }
  deployments: Owned & {
    uid: string
    id: string
    displayName: string
    blueprint: string
    updatedAt: number
    /** Set once it has a resource that only one computer can reach. */
    host: string | null
    ledgerRevision: number
  }
  deploymentPlans: { deployment: string; outline: JsonText; plan: JsonText }
  lockEntries: { deployment: string; name: string; value: JsonText }
  keptValues: { scope: string; name: string; sealed: string; version: number }
  instances: {
    deployment: string
    id: string
    nodeId: string
    placement: JsonText
    state: string
    runtimeProperties: JsonText
    systemProperties: JsonText
    version: number
  }

  executions: {
    id: string
    tenant: string
    deployment: string
    workflow: string
    /** The built-in workflow that it runs, which a blueprint may offer under another name. */
    definition: string
    parameters: JsonText
    dryRun: Flag
    status: string
    error: string
    createdBy: string
    createdAt: number
    startedAt: number | null
    endedAt: number | null
  }
  deploymentUpdates: { execution: string; content: JsonText }
  stages: { execution: string; position: number; name: string; content: JsonText }
  tasks: { execution: string; stage: number; position: number; status: string; attempts: number; outcome: JsonText }
  events: {
    execution: string
    sequence: number
    at: number
    type: string
    level: string
    message: string
    nodeId: string | null
    instanceId: string | null
    targetId: string | null
    operation: string | null
  }

  resources: {
    key: string
    tenant: string
    deployment: string
    deploymentId: string
    kind: string
    name: string
    owner: string
    parent: string | null
    subject: JsonText
    cloud: JsonText
    spec: JsonText
    state: JsonText
    failure: JsonText
    phase: string
    adopted: Flag
    generation: number
    attempts: number
    calling: Flag
    trustedAt: number
    suspectSince: number | null
    checkWanted: Flag
    dueAt: number | null
    revision: number
    createdAt: number
  }

  clusterSamples: { deployment: string; at: number; machines: number; costPerHour: number }
  etcdSnapshots: {
    id: string
    deployment: string
    at: number
    reason: string
    kubernetesVersion: string
    size: number
    digest: string
    sealedKey: string
  }

  workers: { id: string; expiresAt: number }
  leases: { name: string; worker: string; token: string }
}

/** The database, or a transaction in it. */
export type Sql = Kysely<Tables>

export const flag = (value: boolean): Flag => (value ? 1 : 0)

/** Splits rows so that no statement passes either database's limit on parameters. */
export function* batches<Row>(rows: readonly Row[]): Iterable<Row[]> {
  const size = 500
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size)
}

/** PostgreSQL's text cannot hold NUL. */
export const storable = (text: string): string => text.replaceAll('\0', '\uFFFD')
