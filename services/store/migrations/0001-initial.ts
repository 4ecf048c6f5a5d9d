import type { Wording } from './wording.ts'

export const initial = ({ bytes, byKey }: Wording): string[] => [
  `create table settings (name text primary key, value text not null)`,
  `create table data_keys (id text primary key, wrapped text not null, created_at bigint not null)`,
  `create table tenants (name text primary key, created_at bigint not null)`,
  `create table users (
    name text primary key, password_hash text not null, role text not null, created_at bigint not null)`,
  `create table memberships (
    username text not null references users on delete cascade,
    tenant text not null references tenants on delete cascade, role text not null, primary key (username, tenant))`,
  `create table audit_entries (
    id text primary key, at bigint not null, username text not null, tenant text, address text not null,
    method text not null, path text not null, action text not null, subject text not null, status integer)`,
  `create index audit_entries_by_age on audit_entries (at, id)`,
  `create table secrets (
    tenant text not null references tenants, key text not null, sealed text not null, hidden integer not null,
    visibility text not null, created_by text not null, created_at bigint not null, updated_at bigint not null,
    primary key (tenant, key))`,
  `create unique index global_secrets on secrets (key) where visibility = 'global'`,

  `create table blobs (digest text primary key, size bigint not null)`,
  `create table blob_chunks (
    digest text not null, position integer not null, data ${bytes} not null, primary key (digest, position))`,
  `create table blob_holds (
    holder text not null, digest text not null, created_at bigint not null, primary key (holder, digest))`,
  `create index blob_holds_by_digest on blob_holds (digest)`,

  `create table blueprints (
    uid text primary key, tenant text not null references tenants, id text not null,
    digest text not null, main_file text not null, description text,
    visibility text not null, created_by text not null, created_at bigint not null, unique (tenant, id))`,
  `create unique index global_blueprints on blueprints (id) where visibility = 'global'`,
  `create table blueprint_models (
    blueprint text primary key references blueprints on delete cascade,
    outline text not null, model text not null, imports text not null)`,
  `create table plugins (
    id text primary key, tenant text not null references tenants, name text not null, version text not null,
    platform text not null, digest text not null, definition text not null, details text not null,
    visibility text not null, created_by text not null, created_at bigint not null,
    unique (tenant, name, version, platform))`,
  `create table labels (
    owner text not null, key text not null, value text not null,
    created_by text not null, created_at bigint not null, position integer not null, primary key (owner, key, value))`,

  `create table deployments (
    uid text primary key, tenant text not null references tenants, id text not null, display_name text not null,
    blueprint text not null references blueprints, host text, ledger_revision bigint not null,
    visibility text not null, created_by text not null, created_at bigint not null, updated_at bigint not null,
    unique (tenant, id))`,
  `create index deployments_by_blueprint on deployments (blueprint)`,
  `create unique index global_deployments on deployments (id) where visibility = 'global'`,
  // It holds all that says who may see a row, so that counting and skipping never read the table.
  `create index deployments_by_age on deployments (created_at, uid, tenant, visibility, created_by)`,
  `create table deployment_plans (
    deployment text primary key references deployments on delete cascade, outline text not null, plan text not null)`,
  `create table lock_entries (
    deployment text not null references deployments on delete cascade, name text not null, value text not null,
    primary key (deployment, name))`,
  `create table kept_values (
    scope text not null, name text not null, sealed text not null, version integer not null,
    primary key (scope, name))`,
  `create table instances (
    deployment text not null references deployments on delete cascade, id text not null, node_id text not null,
    placement text not null, state text not null, runtime_properties text not null, system_properties text not null,
    version integer not null, primary key (deployment, id))`,
  `create index instances_by_id on instances (id)`,
  `create table tokens (
    id text primary key, secret_hash text not null,
    username text references users on delete cascade, deployment text references deployments on delete cascade,
    description text not null, created_at bigint not null, expires_at bigint)`,
  // No key to the user: the row must outlive them, until the cluster has dropped the account too.
  `create table cluster_accounts (
    deployment text not null references deployments on delete cascade, name text not null, username text not null,
    primary key (deployment, name))`,

  `create table executions (
    id text primary key, tenant text not null, deployment text not null references deployments on delete cascade,
    workflow text not null, definition text not null, parameters text not null, dry_run integer not null,
    status text not null, error text not null,
    created_by text not null, created_at bigint not null, started_at bigint, ended_at bigint)`,
  `create index executions_by_deployment on executions (deployment, created_at)`,
  `create index executions_by_status on executions (status, created_at)`,
  `create table deployment_updates (
    execution text primary key references executions on delete cascade, content text not null)`,
  `create table stages (
    execution text not null references executions on delete cascade, position integer not null,
    name text not null, content text not null, primary key (execution, position))`,
  `create table tasks (
    execution text not null references executions on delete cascade, stage integer not null,
    position integer not null, status text not null, attempts integer not null, outcome text not null,
    primary key (execution, stage, position)) ${byKey}`,
  `create table events (
    execution text not null references executions on delete cascade, sequence integer not null, at bigint not null,
    type text not null, level text not null, message text not null,
    node_id text, instance_id text, target_id text, operation text, primary key (execution, sequence)) ${byKey}`,

  // No foreign key: tombstones outlive their deployment, for the reaper.
  `create table resources (
    key text primary key, tenant text not null, deployment text not null, deployment_id text not null,
    kind text not null, name text not null, owner text not null, parent text, subject text not null,
    cloud text not null, spec text not null, state text not null, failure text not null, phase text not null,
    adopted integer not null, generation integer not null, attempts integer not null, calling integer not null,
    trusted_at bigint not null, suspect_since bigint, check_wanted integer not null, due_at bigint,
    revision bigint not null, created_at bigint not null)`,
  `create unique index live_resources_by_name on resources (deployment, kind, name) where phase <> 'deleted'`,
  `create index live_resources_by_kind on resources (kind) where phase <> 'deleted'`,
  `create index live_resources_by_owner on resources (deployment, owner) where phase <> 'deleted'`,
  `create index resources_by_revision on resources (deployment, revision)`,
  `create index resources_by_parent on resources (parent)`,
  `create index due_resources on resources (due_at) where due_at is not null`,

  `create table workers (id text primary key, expires_at bigint not null)`,
  `create table leases (name text primary key, worker text not null, token text not null)`,
]
