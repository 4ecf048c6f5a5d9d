// Writes the files that follow from the code in dist/. With --check, it names those that are out of date instead.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { blueprintSchema } from '../../dist/services/dsl/index.js'
import { providerRules, valuesSchema } from './chart.js'
import { commandsPage } from './commands.js'
import { metricsPage } from './metrics.js'
import { nodeTypesPage } from './node-types.js'
import { settingsPage } from './settings.js'

const json = (value) => `${JSON.stringify(value, null, 2)}\n`

const FILES = {
  'blueprints/blueprint.schema.json': json(blueprintSchema()),
  'deploy/helm/slipway/provider-rules.json': json(providerRules()),
  'deploy/helm/slipway/values.schema.json': json(valuesSchema()),
  'docs/reference/commands.md': await commandsPage(),
  'docs/reference/metrics.md': await metricsPage(),
  'docs/reference/node-types.md': nodeTypesPage(),
  'docs/reference/settings.md': settingsPage(),
}

for (const [file, text] of Object.entries(FILES)) {
  if (!process.argv.includes('--check')) writeFileSync(file, text)
  else if (!existsSync(file) || readFileSync(file, 'utf8') !== text) console.log(file)
}
