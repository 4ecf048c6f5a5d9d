import { fileURLToPath } from 'node:url'

/** The folder of the blueprints that come with Slipway, from this module's place in dist/. */
export const SHIPPED = fileURLToPath(new URL('../../../blueprints/', import.meta.url))
