import t from 'tap'
import { SETTINGS } from '../../../services/cli/settings.ts'
import { checkSpelling } from '../../../services/cli/wiring/spelling.ts'

t.test('what looks like a setting is told which', async (t) => {
  const meant = {
    SLIPWAY_DATABSE_URL: 'DATABASE_URL',
    SLIPWAY_DB_URL: 'DATABASE_URL',
    SLIPWAY_POSTGRES_URI: 'DATABASE_URL',
    SLIPWAY_DATABASE: 'DATABASE_URL',
    SLIPWAY_PROT: 'PORT',
    slipway_port: 'PORT',
    SLIPWY_PORT: 'PORT',
    SLIPWAY_LOGLEVEL: 'LOG_LEVEL',
    SLIPWAY_SECRET_KEY_FILE: 'SECRET_KEY',
    SLIPWAY_MASTER_KEY: 'SECRET_KEY',
    SLIPWAY_SSL_CERT: 'TLS_CERT',
    SLIPWAY_EVENTS_RETENTION: 'EVENT_RETENTION',
  }
  for (const [name, tail] of Object.entries(meant)) {
    t.strictSame(checkSpelling({ [name]: 'hunter2' }), {
      misspelt: [`${name} is not a setting. Did you mean SLIPWAY_${tail}? If not, unset it.`],
      unknown: [],
    })
  }
})

t.test("a script's own variables are only warned of", async (t) => {
  const own = [
    'SLIPWAY_VERSION',
    'SLIPWAY_BIN',
    'SLIPWAY_IMAGE',
    'SLIPWAY_DIR',
    'SLIPWAY_ROOT',
    'SLIPWAY_REPORT',
    'SLIPWAY_URL_PROD',
  ]
  t.strictSame(checkSpelling(Object.fromEntries(own.map((name) => [name, 'x']))), { misspelt: [], unknown: own })
})

t.test('nothing is said of settings, or of what is not meant for one', async (t) => {
  const env = {
    ...Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, 'x'])),
    SLIPWAY_PROT: ' ',
    SLIPWAY_PASS_ENV: 'HTTPS_PROXY, SLIPWAY_TOKENS',
    SLIPWAY_TOKENS: 'for scripts',
    SLIPWAY_MANAGER_SERVICE_HOST: '10.96.0.7',
    SLIPWAY_REDIS_PORT: 'tcp://10.96.0.8:6379',
    SLIPWAY_PORT_7470_TCP_ADDR: '10.96.0.7',
    JAVA_HOME: '/usr',
    RAILWAY_TOKEN: "another program's",
    SLACK_TOKEN: "another program's",
  }
  t.strictSame(checkSpelling(env), { misspelt: [], unknown: [] })
})
