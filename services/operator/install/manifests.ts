import { NOBODY } from '../../../plugins/sdk/posix.ts'
import { type AnyObject, digestOf, groupOf, type Metadata } from '../../../plugins/kit/kubernetes/index.ts'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Rule } from '../project/config.ts'
import { RBAC, RIGHTS_FINALIZER } from '../rights-keeper.ts'
import type { Rights } from './rights.ts'

export type Installation = {
  name: string
  /** The operator's own. */
  namespace: string
  /** None means all. */
  watched: string[]
  image: string
  /** The project's folder as a tar.gz, and the file in it to run. */
  archive: Buffer
  watchesFile: string
  /** The name of a Secret whose keys become the operator's environment. */
  envSecret: string | undefined
  rights: Rights
}

/** On all that belongs to an operator. Its value is `identityOf` it. */
export const OPERATOR_LABEL = 'slipway.io/operator'

export const identityOf = ({ name, namespace }: Pick<Installation, 'name' | 'namespace'>): string =>
  digestOf([namespace, name])
    .replaceAll(/[^a-z\d]/gi, '')
    .slice(0, 12)
    .toLowerCase()

/** The name of what an operator has outside its own namespace. */
const sharedNameOf = ({ name, namespace }: Installation): string => `${namespace}:${name}`

function bind({ name, namespace }: Installation, role: AnyObject, metadata = role.metadata): AnyObject {
  return {
    apiVersion: RBAC,
    kind: metadata.namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata,
    roleRef: { apiGroup: groupOf(RBAC), kind: role.kind, name: role.metadata.name },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  } as AnyObject
}

const roleOf = (metadata: Metadata, rules: Rule[]): AnyObject =>
  ({ apiVersion: RBAC, kind: metadata.namespace ? 'Role' : 'ClusterRole', metadata, rules }) as AnyObject

function grant(installation: Installation, metadata: Metadata, rules: Rule[]): AnyObject[] {
  const role = roleOf(metadata, rules)
  return rules.length > 0 ? [role, bind(installation, role)] : []
}

/** The rules lie in no namespace, so that the deletion of one leaves them until `keepRights` lets go of its binding. */
function grantInWatched(installation: Installation): AnyObject[] {
  const name = sharedNameOf(installation)
  const role = roleOf({ name: `${name}:watched` }, [
    ...installation.rights.local,
    { apiGroups: [''], resources: ['namespaces'], verbs: ['get'] },
    {
      apiGroups: [groupOf(RBAC)],
      resources: ['rolebindings'],
      resourceNames: [name],
      verbs: ['list', 'watch', 'patch'],
    },
  ])
  const finalizers = [RIGHTS_FINALIZER]
  return [role, ...installation.watched.map((namespace) => bind(installation, role, { name, namespace, finalizers }))]
}

function podOf(installation: Installation): JsonObject {
  const { name, namespace, watched, image, watchesFile, envSecret } = installation
  const flags = {
    package: '/project/project.tar.gz',
    watches: watchesFile,
    lease: `${namespace}/${name}`,
    'role-binding': sharedNameOf(installation),
  }
  return {
    serviceAccountName: name,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      runAsGroup: NOBODY,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
        name: 'operator',
        image,
        command: ['slipway', 'operator', 'run', ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)],
        env: [
          { name: 'WATCH_NAMESPACE', value: watched.join(',') },
          // The image's own home is read-only, and may hold its collections.
          ...['ANSIBLE_LOCAL_TEMP', 'ANSIBLE_REMOTE_TMP'].map((setting) => ({ name: setting, value: '/tmp/ansible' })),
        ],
        envFrom: envSecret ? [{ secretRef: { name: envSecret } }] : [],
        resources: { requests: { cpu: '50m', memory: '128Mi' } },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
        volumeMounts: [
          { name: 'project', mountPath: '/project', readOnly: true },
          { name: 'tmp', mountPath: '/tmp' },
        ],
      },
    ],
    volumes: [
      { name: 'project', secret: { secretName: `${name}-project` } },
      { name: 'tmp', emptyDir: {} },
    ],
  }
}

/** The operator and its rights, in the order in which to apply them. Its namespace and its kinds come before. */
export function manifestsOf(installation: Installation): AnyObject[] {
  const { name, namespace, watched, rights, archive } = installation
  const labels = { 'app.kubernetes.io/name': name, [OPERATOR_LABEL]: identityOf(installation) }
  const shared = { name: sharedNameOf(installation) }
  const leases = { apiGroups: ['coordination.k8s.io'], resources: ['leases'] }
  const leaseRules = [
    { ...leases, verbs: ['create'] },
    { ...leases, resourceNames: [name], verbs: ['get', 'patch'] },
  ]
  const content = archive.toString('base64')
  const project = { metadata: { name: `${name}-project`, namespace }, data: { 'project.tar.gz': content } }
  const template = {
    metadata: { labels, annotations: { 'slipway.io/project': digestOf(content) } },
    spec: podOf(installation),
  }
  const objects: AnyObject[] = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } },
    ...grant(installation, { name, namespace }, leaseRules),
    ...(watched.length > 0
      ? [...grant(installation, shared, rights.global), ...grantInWatched(installation)]
      : grant(installation, shared, [...rights.local, ...rights.global])),
    { apiVersion: 'v1', kind: 'Secret', ...project },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace },
      spec: { replicas: 1, minReadySeconds: 3, selector: { matchLabels: labels }, template },
    },
  ]
  return objects.map((object) => ({ ...object, metadata: { ...object.metadata, labels } }))
}
