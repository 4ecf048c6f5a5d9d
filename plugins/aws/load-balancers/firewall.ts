// A load balancer's own security group decides who may connect. The machines' group admits whatever comes through it,
// which holds even where the client's address is kept.
import { tolerate } from '../../kit/refusals.ts'
import type { ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { NOT_FOUND } from '../errors.ts'
import { readFirewall } from '../networks/parts.ts'
import {
  allow,
  createGroup,
  deleteGroup,
  EVERY_PROTOCOL,
  revoke,
  rulesOf,
  searchGroups,
  without,
} from '../security-groups.ts'
import { madeUnder, tagOf } from '../tags.ts'
import type { Survey } from './survey.ts'

/** A deleted balancer's network interfaces stay for some minutes. */
const RELEASE_POLLS = 150

/** Answers with the group's id. */
export async function surveyFirewall({ call, key, spec, shape, ground, mend }: Survey): Promise<string> {
  const [found] = await searchGroups(call, madeUnder(key, 'load-balancer'))
  const marks = { role: 'load-balancer', network: spec.network } as const
  const group = found ?? (await mend('its security group is gone', () => createGroup(call, key, ground.vpc, marks)))
  const [missing, surplus] = [without(shape.rules, rulesOf(group)), without(rulesOf(group), shape.rules)]
  if (missing.length + surplus.length > 0) {
    // In this order, a client that is allowed both before and after is never shut out.
    await mend('its source ranges were changed', () =>
      allow(call, group, missing).then(() => revoke(call, group, surplus)),
    )
  }
  const source = group.GroupId ?? ''
  const passage = without([{ protocol: EVERY_PROTOCOL, source }], rulesOf(ground.firewall))
  if (passage.length > 0) await mend('its members do not admit it', () => allow(call, ground.firewall, passage))
  return source
}

export async function removeFirewall(call: Call, key: ResourceKey): Promise<void> {
  for (const group of await searchGroups(call, madeUnder(key, 'load-balancer'))) {
    const machines = (await readFirewall(call, tagOf(group, 'network') ?? '')) ?? {}
    const passages = rulesOf(machines).filter(({ source }) => source === group.GroupId)
    await tolerate(NOT_FOUND, revoke(call, machines, passages))
    await deleteGroup(call, group.GroupId, RELEASE_POLLS)
  }
}
