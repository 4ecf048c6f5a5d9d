import type { Operation, Plugin } from '../sdk/index.ts'
import { cloudInit } from './cloud-init.ts'
import { blueprint, component, proxy } from './component.ts'
import { password } from './password.ts'
import { sharedResource } from './shared-resource.ts'
import { sshKey } from './ssh-key.ts'

const modules: Record<string, Record<string, Operation['run']>> = {
  'cloudify_types.blueprint': blueprint,
  'cloudify_types.component': component,
  'cloudify_types.shared_resource': sharedResource,
  'cloudify_types.password_secret': password,
  'cloudify_deployment_proxy.tasks': proxy,
  'cloudify_ssh_key.operations': sshKey,
  'cloudify_cloudinit.tasks': cloudInit,
}

/** The tasks of Cloudify's base types, and those of its utilities plugin that need a manager, by their Python names. */
export const plugin: Plugin = {
  operations: Object.fromEntries(
    Object.entries(modules).flatMap(([module, tasks]) =>
      Object.entries(tasks).map(([name, run]) => [`${module}.${name}`, { run }]),
    ),
  ),
}
