import { readFileSync } from 'node:fs'
import { load, loadAll } from 'js-yaml'

/** The rights that a manager gives its own providers, and that the provider's tests run under. */
export function providerRules() {
  const manifests = loadAll(readFileSync('plugins/core/manifests/provider.yaml', 'utf8'))
  return Object.fromEntries(manifests.filter(({ rules }) => rules).map(({ kind, rules }) => [kind, rules]))
}

function schemaOf(value, name) {
  if (Array.isArray(value)) return { type: 'array' }
  if (typeof value !== 'object') return { type: Number.isInteger(value) ? 'integer' : typeof value }
  if (name === 'resources' || Object.keys(value).length === 0) return { type: 'object' }
  const properties = Object.entries(value).map(([key, inner]) => [key, schemaOf(inner, key)])
  return { type: 'object', additionalProperties: false, properties: Object.fromEntries(properties) }
}

/** Without one, Helm passes over a misspelt value in silence. A parent chart adds `global`. */
export const valuesSchema = () =>
  schemaOf({ ...load(readFileSync('deploy/helm/slipway/values.yaml', 'utf8')), global: {} })
