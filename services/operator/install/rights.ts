import { groupOf, type ObjectApi, type TypeName } from '../../../plugins/kit/kubernetes/index.ts'
import { type Crd, defines, type Rule, statedRules } from '../project/config.ts'
import type { Project } from '../project/watches.ts'

/** `local` rules are needed in the watched namespaces, and `global` ones for what lies in none. */
export type Rights = { local: Rule[]; global: Rule[] }

const READ = ['get', 'list', 'watch']

/** All that the operator does, and nothing more. */
export async function rightsOf(project: Project, crds: Crd[], objects: ObjectApi): Promise<Rights> {
  const rights: Rights = { local: [], global: [] }
  const allow = (type: TypeName & { plural: string; namespaced: boolean }, verbs: string[], part = ''): void => {
    const rule = { apiGroups: [groupOf(type.apiVersion)], resources: [type.plural + part], verbs }
    const rules = rights[type.namespaced ? 'local' : 'global']
    if (!rules.some((other) => JSON.stringify(other) === JSON.stringify(rule))) rules.push(rule)
  }
  const servedAs = async (type: TypeName): Promise<Parameters<typeof allow>[0]> => {
    const spec = crds.find((crd) => defines(crd, type))?.spec
    return spec ? { ...type, plural: spec.names.plural, namespaced: spec.scope === 'Namespaced' } : objects.served(type)
  }
  for (const watch of project.watches) {
    const [served, blueprint] = [await servedAs(watch), 'blueprint' in watch ? watch.blueprint : undefined]
    const owned = await Promise.all(blueprint?.steps.flatMap(({ type }) => (type ? [servedAs(type)] : [])) ?? [])
    const hasStatus = 'blueprint' in watch || watch.manageStatus
    allow(served, hasStatus || watch.finalizer ? [...READ, 'patch'] : READ)
    if (hasStatus) allow(served, ['patch'], '/status')
    for (const type of owned) allow(type, [...READ, 'create', 'patch', 'delete'])
    if (blueprint?.mayUseNodePort)
      allow({ apiVersion: 'v1', kind: 'Node', plural: 'nodes', namespaced: false }, ['list', 'watch'])
  }
  for (const rule of await statedRules(project)) rights[rule.nonResourceURLs ? 'global' : 'local'].push(rule)
  return rights
}
