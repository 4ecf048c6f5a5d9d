import { quoteIfNeeded } from '../../plugins/sdk/posix.ts'
import { nodesOf, type Plan } from '../dsl/index.ts'
import { successorOf } from '../packages/index.ts'

const MASTER = 'cloudify.nodes.Kubernetes.Master'
const GONE_SOURCES = /packages\.cloud\.google\.com\/yum|yum\.dockerproject\.org|"CentOS(-7|")/

export const RETIRED =
  "This is the Cloudify Kubernetes Provider's blueprint, which cannot be installed: it builds Kubernetes 1.9 on CentOS 7, " +
  'from package sources that are gone.'

/** The Cloudify Kubernetes Provider's own blueprint, unless someone has given it other sources. */
export function isPredecessor(plan: Omit<Plan, 'instances'>): boolean {
  return nodesOf(plan).some(({ type }) => type === MASTER) && GONE_SOURCES.test(JSON.stringify(plan))
}

export async function retirementNotice(mainFile: string, id: string): Promise<string> {
  const words = ['slipway', 'install', ...(await successorOf(mainFile)), '-b', id]
  const command = words.map(quoteIfNeeded).join(' ')
  return `${RETIRED} Nothing was made. Slipway's own reads the same secrets:\n  \`${command}\``
}
