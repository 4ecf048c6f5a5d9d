import { readFileSync } from 'node:fs'
import { parseYaml } from '../../dist/services/dsl/index.js'
import { code, page, table } from './markdown.js'

const IMPORTS = ['slipway/types.yaml', 'slipway/kubernetes.yaml']

/** The language gives a type no description, so that is the comment above it. */
function commentOn(name, text) {
  const [comment] = /(?:^ *#.*\n)*$(?![^])/m.exec(text.slice(0, text.indexOf(`\n  ${name}:`) + 1))
  return comment.replaceAll(/\s*^ *# /gm, ' ').trim()
}

function propertiesOf({ properties = {}, interfaces = {} }) {
  const { update } = interfaces['cloudify.interfaces.lifecycle'] ?? {}
  const inPlace = update?.inputs?.in_place.default
  const rows = Object.entries(properties).map(([name, { type, default: usual, required = true, description }]) => [
    code(name),
    type,
    usual === undefined
      ? required
        ? 'required'
        : ''
      : code(typeof usual === 'string' ? usual : JSON.stringify(usual)),
    name === 'protect' || (update && (inPlace?.includes(name) ?? true)) ? 'in place' : 'replaces',
    description,
  ])
  return rows.length > 0 && table(['Property', 'Type', 'Default', 'A change', 'Meaning'], rows)
}

function typesIn(name) {
  const text = readFileSync(`blueprints/types/${name}`, 'utf8')
  const { node_types, relationships } = parseYaml({ name, text })
  return Object.entries({ ...node_types, ...relationships }).map(([type, definition]) => [
    `## ${type}`,
    `From ${code(name)}, and derived from ${code(definition.derived_from)}. ${commentOn(type, text)}`,
    propertiesOf(definition),
  ])
}

export const nodeTypesPage = () =>
  page(
    'Node types and relationships',
    'blueprints/types/slipway',
    '[Node types](../node-types.md) shows how they fit together. "A change" says what an `update` does when the property changes: it changes the instance in place, or replaces it.',
    IMPORTS.map(typesIn),
  )
