import type { Plugin } from './sdk/index.ts'

type Entry = {
  name: string
  description: string
  /** The packages of Cloudify's plugins that did its job. */
  replaces: string[]
  load: () => Promise<{ plugin: Plugin }>
}

const entry = (name: string, description: string, replaces: string[], load: Entry['load']): Entry => ({
  name,
  description,
  replaces: replaces.map((old) => `cloudify-${old}-plugin`),
  load,
})

export const PLUGIN_TABLE: readonly Entry[] = [
  entry('core', 'Networks, machines, pools and clusters on any cloud', [], () => import('./core/index.ts')),
  entry('script', 'Scripts and commands, here or over SSH', ['script', 'fabric'], () => import('./script/index.ts')),
  entry('wagon', "Cloudify's Python plugins", [], () => import('./wagon/index.ts')),
  entry('cloudify', 'Components, shared deployments, SSH keys and cloud-init', [], () => import('./cloudify/index.ts')),
  entry('ansible', "A package's playbooks", ['ansible'], () => import('./ansible/index.ts')),
  entry('kubernetes', 'Objects in a Kubernetes cluster', ['kubernetes'], () => import('./kubernetes/index.ts')),
  entry('local', 'Linux namespaces on this computer', [], () => import('./local/index.ts')),
  entry('aws', 'Amazon Web Services', ['aws', 'awssdk'], () => import('./aws/index.ts')),
  entry('azure', 'Microsoft Azure', ['azure'], () => import('./azure/index.ts')),
  entry('gcp', 'Google Cloud', ['gcp'], () => import('./gcp/index.ts')),
  entry('openstack', 'OpenStack', ['openstack'], () => import('./openstack/index.ts')),
  entry('vsphere', 'VMware vSphere', ['vsphere'], () => import('./vsphere/index.ts')),
  entry('baremetal', 'Hosts of your own, over SSH', ['host-pool'], () => import('./baremetal/index.ts')),
]

/** The built-in plugins. Each is loaded when it is first used, so that nobody pays for a cloud's SDK in vain. */
export const BUILT_IN_PLUGINS: ReadonlyMap<string, Entry['load']> = new Map(
  PLUGIN_TABLE.map(({ name, load }) => [name, load]),
)
