import type {
  V1LabelSelector,
  V1NodeSelectorRequirement,
  V1NodeSelectorTerm,
  V1Toleration,
} from '@kubernetes/client-node'
import type { Taint } from './node.ts'

export type Labels = Record<string, string>

function meets(labels: Labels, { key, operator, values = [] }: V1NodeSelectorRequirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist'
  switch (operator) {
    case 'In':
      return values.includes(value)
    case 'NotIn':
      return !values.includes(value)
    case 'Gt':
      return Number(value) > Number(values[0])
    case 'Lt':
      return Number(value) < Number(values[0])
    default:
      return operator === 'Exists'
  }
}

export function hasLabels(labels: Labels, wanted: Labels = {}): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false
  return true
}

/** No selector selects nothing, and an empty one everything. */
export function selects(selector: V1LabelSelector | undefined, labels: Labels): boolean {
  if (!selector) return false
  const { matchLabels, matchExpressions = [] } = selector
  return hasLabels(labels, matchLabels) && matchExpressions.every((requirement) => meets(labels, requirement))
}

/** Any one term will do, but an empty term matches no node. */
export function matchesTerms(terms: V1NodeSelectorTerm[], node: { name: string; labels: Labels }): boolean {
  return terms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((requirement) => meets(node.labels, requirement)) &&
      matchFields.every((requirement) => meets({ 'metadata.name': node.name }, requirement)),
  )
}

export function tolerates(tolerations: V1Toleration[], taint: Taint): boolean {
  return tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || value === (taint.value ?? '')),
  )
}
