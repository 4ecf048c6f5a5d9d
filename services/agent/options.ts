import { resolve } from 'node:path'
import { parseArgs } from 'node:util'

export type AgentOptions = { nodeName: string; zone: string; maxVolumes: number; kubeletDir: string }

export const USAGE = 'Usage: node agent.cjs --node-name NAME --zone ZONE --max-volumes COUNT [--kubelet-dir FOLDER]'

export function parseOptions(args: string[]): AgentOptions {
  const { values } = parseArgs({
    args,
    options: {
      'node-name': { type: 'string' },
      zone: { type: 'string' },
      'max-volumes': { type: 'string' },
      'kubelet-dir': { type: 'string', default: '/var/lib/kubelet' },
    },
  })
  const required = (name: keyof typeof values): string => {
    const value = values[name]
    if (!value) throw new Error(`--${name} is required.`)
    return value
  }
  const options = {
    nodeName: required('node-name'),
    zone: required('zone'),
    kubeletDir: resolve(required('kubelet-dir')),
  }
  const maxVolumes = required('max-volumes')
  // To the kubelet, 0 would mean no limit.
  if (!/^[1-9]\d*$/.test(maxVolumes))
    throw new Error(`--max-volumes must be a whole number from 1, not "${maxVolumes}".`)
  return { ...options, maxVolumes: Number(maxVolumes) }
}
