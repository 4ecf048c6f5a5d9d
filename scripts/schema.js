// Writes the JSON Schema of blueprints, from the grammar in dist/.
import { writeFileSync } from 'node:fs'
import { blueprintSchema } from '../dist/services/dsl/index.js'

writeFileSync('blueprints/blueprint.schema.json', JSON.stringify(blueprintSchema()))
