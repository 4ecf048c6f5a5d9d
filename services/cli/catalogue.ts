import type { Group, Spec } from './spec.ts'

/** A command, or a group of them. Only the one that is called gets loaded, which is what keeps the start quick. */
export type Entry = { name: string; summary: string; load: () => Promise<{ command: Spec } | { commands: Group }> }

const entry = (name: string, summary: string, load: Entry['load']): Entry => ({ name, summary, load })

export const CATALOGUE: Record<string, Entry[]> = {
  'Everyday:': [
    entry('install', 'Upload a blueprint, create a deployment and install it', () => import('./commands/install.ts')),
    entry('plan', 'Show what install --update would change', () => import('./commands/plan.ts')),
    entry(
      'uninstall',
      'Uninstall a deployment, then delete it and its blueprint',
      () => import('./commands/uninstall.ts'),
    ),
    entry('console', 'Open the web console, logged in', () => import('./commands/console.ts')),
    entry(
      'clusters',
      'Reach, look into, upgrade and restore a Kubernetes cluster',
      () => import('./commands/clusters.ts'),
    ),
    entry('resources', 'See the ledger of cloud resources', () => import('./commands/resources.ts')),
    entry('secrets', 'Keep credentials for blueprints to use', () => import('./commands/secrets.ts')),
    entry('doctor', 'Say what this computer lacks, or install it', () => import('./wiring/doctor.ts')),
  ],
  'Step by step:': [
    entry('blueprints', 'Check, upload and list blueprints', () => import('./commands/blueprints.ts')),
    entry('deployments', 'Create, update and look into deployments', () => import('./commands/deployments.ts')),
    entry('workflows', "See a deployment's workflows", () => import('./commands/workflows.ts')),
    entry('executions', 'Start, cancel and resume workflows', () => import('./commands/executions.ts')),
    entry('events', "Read and follow an execution's events", () => import('./commands/events.ts')),
    entry('nodes', "See a deployment's nodes", () => import('./commands/nodes.ts')),
    entry(
      'node-instances',
      'See node instances and their runtime properties',
      () => import('./commands/node-instances.ts'),
    ),
    entry('plugins', 'Upload and list plugins', () => import('./commands/plugins.ts')),
  ],
  'Access:': [
    entry('profiles', 'Choose the manager to talk to', () => import('./commands/profiles.ts')),
    entry('users', 'Manage users', () => import('./commands/users.ts')),
    entry('tenants', 'Manage tenants and their members', () => import('./commands/tenants.ts')),
    entry('tokens', 'Manage expiring tokens', () => import('./commands/tokens.ts')),
    entry('audit', 'See who changed what, and when', () => import('./commands/audit.ts')),
  ],
  'Services:': [
    entry('status', 'Say how the manager is', () => import('./commands/status.ts')),
    entry('serve', 'Run a manager, with a worker, in the foreground', () => import('./wiring/serve.ts')),
    entry('worker', 'Run one more worker on PostgreSQL and Redis', () => import('./wiring/worker.ts')),
    entry('provider', "Run a cluster's provider by itself", () => import('./wiring/provider.ts')),
    entry(
      'operator',
      'Run a blueprint or an Ansible role as a Kubernetes operator',
      () => import('./wiring/operator.ts'),
    ),
    entry('snapshots', 'Back the manager up, and restore it', () => import('./commands/snapshots.ts')),
    entry('stop', "Stop this computer's manager", () => import('./commands/stop.ts')),
  ],
}

/** These came after a release, and leave the older commands their abbreviations. */
const NEWCOMERS = ['console', 'outdated', 'restore', 'snapshot', 'snapshots']

/** The name itself, or the only one that starts so: `slipway dep li` works, as it does with cfy. */
export function resolveName(given: string | undefined, names: string[]): string | undefined {
  const matches = names.filter((name) => given && name.startsWith(given))
  const candidates = matches.length > 1 ? matches.filter((name) => !NEWCOMERS.includes(name)) : matches
  return names.find((name) => name === given) ?? (candidates.length === 1 ? candidates[0] : undefined)
}
