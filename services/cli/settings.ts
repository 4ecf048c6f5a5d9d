/** `usual` is what holds when it is not set. The manual's list of settings is made from these. */
export type Setting = { usual?: string; meaning: string }

export const COMMAND_SETTINGS = {
  SLIPWAY_HOME: { usual: '`~/.slipway`', meaning: "The manager's state, and the command line's profiles" },
  SLIPWAY_CACHE: { usual: '`~/.cache/slipway`', meaning: 'Binaries and machine images, shared by all homes' },
  SLIPWAY_URL: { meaning: 'The manager to talk to. It wins over the active profile' },
  SLIPWAY_TOKEN: { meaning: 'A token. It wins over a password' },
  SLIPWAY_USERNAME: { usual: '`admin`', meaning: 'A user. A provider also reads `cfy_user`' },
  SLIPWAY_PASSWORD: { meaning: 'Their password. A provider also reads `cfy_password`' },
  SLIPWAY_TENANT: {
    usual: '`default_tenant`',
    meaning: 'The tenant. `-t` wins over it. A provider also reads `cfy_tenant`',
  },
  SLIPWAY_CA_CERT: { meaning: "A PEM file to trust the manager's certificate by" },
  CI: { meaning: 'When set, no manager starts by itself' },
  NO_COLOR: { meaning: 'When set, nothing is coloured' },
  BROWSER: { usual: "the system's", meaning: 'The program that `slipway console` opens' },
} satisfies Record<string, Setting>

export const SERVICE_SETTINGS = {
  SLIPWAY_LOG_LEVEL: { usual: '`info`', meaning: '`debug`, `info`, `warn` or `error`' },
  SLIPWAY_METRICS_PORT: {
    meaning: 'A port for `/metrics`, `/healthz` and `/readyz` alone, in plain HTTP and on every address',
  },
} satisfies Record<string, Setting>

export const MANAGER_SETTINGS = {
  SLIPWAY_PORT: {
    usual: '7470',
    meaning: 'The port. If it is not set and 7470 is taken, a manager that starts by itself takes any free one',
  },
  SLIPWAY_HOST: {
    usual: '`127.0.0.1`; `0.0.0.0` with a certificate',
    meaning: 'The address. One beyond loopback needs a certificate or `SLIPWAY_BEHIND_PROXY`',
  },
  SLIPWAY_TLS_CERT: { meaning: 'A PEM file for HTTPS. It is read again when it changes' },
  SLIPWAY_TLS_KEY: { meaning: "The PEM file of that certificate's key" },
  SLIPWAY_BEHIND_PROXY: {
    usual: '`false`',
    meaning: "A proxy ends TLS. The client's address is then the last in `X-Forwarded-For`",
  },
  SLIPWAY_ADMIN_PASSWORD: {
    usual: 'generated',
    meaning: "The password of `admin`. It is read at a store's first start only",
  },
  SLIPWAY_EVENT_RETENTION: {
    usual: '`30d`',
    meaning: "How long an ended execution's events and logs are kept: a number and `d`, `h`, `m` or `s`, or `forever`",
  },
  SLIPWAY_AUDIT_RETENTION: { usual: '`365d`', meaning: 'The same for the audit log' },
} satisfies Record<string, Setting>

export const ENGINE_SETTINGS = {
  SLIPWAY_SECRET_KEY: {
    usual: '`secret.key` in the home',
    meaning: 'The master key: 32 bytes in base64 or hex. During a rotation, `NEW,OLD`',
  },
  SLIPWAY_DATABASE_URL: { usual: 'SQLite in the home', meaning: '`postgres://…`' },
  SLIPWAY_REDIS_URL: { usual: 'in process', meaning: '`redis://…` or `rediss://…`. It goes with PostgreSQL' },
  SLIPWAY_CONCURRENCY: { usual: '20', meaning: 'Executions that one process runs at once' },
  SLIPWAY_TASK_RETRIES: { usual: '10', meaning: 'Retries of an operation that sets no `max_retries`' },
  SLIPWAY_STOP_GRACE: { usual: '`10s`', meaning: 'How long running operations get to finish after SIGTERM' },
  SLIPWAY_PASS_ENV: {
    meaning:
      'The names of the variables that scripts, playbooks and wagons get from the worker, such as `HTTPS_PROXY,SSL_CERT_FILE`',
  },
  SLIPWAY_IMPORT_MAP: { meaning: 'A JSON file from import to file, which wins over every other source' },
  SLIPWAY_ALLOWED_HOSTS: {
    usual: '`public`',
    meaning:
      'Where imports and packages may be fetched from: `any`, or a comma-separated list of `public`, host names, `*.example.com`, addresses and CIDRs',
  },
} satisfies Record<string, Setting>

export const SETTINGS = { ...COMMAND_SETTINGS, ...SERVICE_SETTINGS, ...MANAGER_SETTINGS, ...ENGINE_SETTINGS }

export type SettingName = keyof typeof SETTINGS

/** An empty variable counts as one that is not set. */
export const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined

export const setting = (name: SettingName): string | undefined => variable(name)
