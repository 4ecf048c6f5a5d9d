import type { Json } from '../../../plugins/sdk/index.ts'
import { asCall } from '../functions/calls.ts'
import type { Scaling } from '../model.ts'
import type { Problems } from '../problems.ts'
import type { WrittenNode, WrittenScaling } from '../syntax/grammar.ts'
import { ONE_INSTANCE } from '../topology.ts'

export function readNodeScaling(node: WrittenNode, owner: string, problems: Problems): Scaling<Json> {
  const { instances, capabilities } = node
  if (instances && capabilities) {
    const message = `${owner} has both instances.deploy and capabilities.scalable`
    problems.report('scaling', message, [node, 'instances', 'key'], 'keep capabilities.scalable')
  }
  if (instances?.deploy !== undefined) return { ...ONE_INSTANCE, default: instances.deploy }
  return readScaling(capabilities?.scalable?.properties, owner, problems)
}

export function readScaling(written: WrittenScaling | undefined, owner: string, problems: Problems): Scaling<Json> {
  if (!written) return ONE_INSTANCE
  for (const [key, value] of Object.entries(written)) {
    if (typeof value === 'object' && !asCall(value)) {
      problems.report('scaling', `'${key}' of ${owner} must be an integer or a function`, [written, key])
    }
  }
  const { default_instances: initial = 1, min_instances: min = 0, max_instances: limit = -1 } = written
  const max = limit === 'UNBOUNDED' ? -1 : limit
  const ordered = (low: Json, lowKey: string, high: Json, highKey: string): void => {
    if (typeof low !== 'number' || typeof high !== 'number' || high === -1 || low <= high) return
    const message = `${lowKey} (${low}) of ${owner} is more than its ${highKey} (${high})`
    problems.report('scaling', message, [written, lowKey])
  }
  if (max === 0) problems.report('scaling', `max_instances of ${owner} cannot be 0`, [written, 'max_instances'])
  ordered(min, 'min_instances', initial, 'default_instances')
  ordered(initial, 'default_instances', max, 'max_instances')
  ordered(min, 'min_instances', max, 'max_instances')
  return { default: initial, min, max }
}
