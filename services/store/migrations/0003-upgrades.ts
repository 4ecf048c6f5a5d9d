export const forUpgrades = (): string[] => [
  `alter table formats add column written_by text`,
  `create table etcd_snapshots (
    id text primary key, deployment text not null references deployments on delete cascade, at bigint not null,
    reason text not null, kubernetes_version text not null, size bigint not null, digest text not null,
    sealed_key text not null)`,
]
