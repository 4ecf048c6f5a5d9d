import type { Json } from '../../../plugins/sdk/index.ts'
import type { RuntimeScope } from '../model.ts'
import { suggest } from '../suggest.ts'
import { CallFault, type FunctionName, SYS_VALUES } from './calls.ts'
import { dotted, memberOf, nameIn, valueAt } from './paths.ts'

type Lookup = (args: Json[], scope: RuntimeScope) => Promise<Json>

/** The functions that read from outside the deployment. What they return is data, and is not evaluated again. */
export const MANAGER_FUNCTIONS: Partial<Record<FunctionName, Lookup>> = {
  get_secret: secret,
  get_capability: capability,
  get_group_capability: groupCapability,
  get_environment_capability: environmentCapability,
  get_label: label,
  get_sys: sys,
  get_consumers: consumers,
}

function required(value: Json | undefined, otherwise: string, hint?: string): Json {
  if (value === undefined) throw new CallFault(otherwise, hint)
  return value
}

async function secret([first, ...path]: Json[], scope: RuntimeScope): Promise<Json> {
  const name = nameIn(first)
  const value = required(await scope.secret(name), `there is no secret '${name}'`, `slipway secrets create ${name}`)
  if (path.length === 0) return value
  const structure = typeof value === 'string' ? parseSecret(name, value) : value
  return required(valueAt(structure, path), `secret '${name}' has no '${dotted(path)}'`)
}

function parseSecret(name: string, text: string): Json {
  try {
    return JSON.parse(text) as Json
  } catch {
    // The parser's own message would quote the secret.
    throw new CallFault(`secret '${name}' is read by a path, but is not JSON`)
  }
}

async function capability([first, ...path]: Json[], scope: RuntimeScope): Promise<Json> {
  const id = nameIn(first)
  const all = await scope.capabilities(id)
  if (!all) throw new CallFault(`there is no deployment '${id}'`)
  const hint = path.length === 1 ? suggest(dotted(path), Object.keys(all)) : undefined
  return required(valueAt(all, path), `deployment '${id}' has no capability '${dotted(path)}'`, hint)
}

async function environmentCapability(path: Json[], scope: RuntimeScope): Promise<Json> {
  const [parent] = (await scope.label('csys-obj-parent')) ?? []
  const hint = 'give it the label csys-obj-parent'
  return capability([required(parent, 'this deployment has no environment', hint), ...path], scope)
}

/** One value for each deployment of the group that has the capability, or a list of values if several are named. */
async function groupCapability([first, names = null, ...path]: Json[], scope: RuntimeScope): Promise<Json> {
  const members = await scope.deploymentGroup?.(nameIn(first))
  if (!members) throw new CallFault(`there is no deployment group '${nameIn(first)}'`)
  const results: Json[] = []
  for (const id of members) {
    const all = await scope.capabilities(id)
    const values = [names].flat().map((name) => valueAt(all, [name, ...path]))
    if (values.every((value) => value === undefined)) continue
    results.push(Array.isArray(names) ? values.map((value) => value ?? null) : (values[0] ?? null))
  }
  return results
}

async function label([first, index]: Json[], scope: RuntimeScope): Promise<Json> {
  const key = nameIn(first)
  const values = required(await scope.label(key), `this deployment has no label '${key}'`)
  if (index === undefined) return values
  return required(memberOf(values, Number(index)), `label '${key}' has no value at index ${nameIn(index)}`)
}

async function sys(path: Json[], scope: RuntimeScope): Promise<Json> {
  return required(valueAt(scope.sys, path), `get_sys has no '${dotted(path)}'`, suggest(dotted(path), SYS_VALUES))
}

async function consumers([what]: Json[], scope: RuntimeScope): Promise<Json> {
  const all = (await scope.consumers?.()) ?? []
  return what === 'count' ? all.length : all.map(({ id, name }) => (what === 'ids' ? id : name))
}
