import { PluginError } from '../sdk/index.ts'
import type { Call } from './call.ts'
import { Flag, many } from './soap/shapes.ts'
import type { Ref } from './soap/xml.ts'

const within = (group: string, names: string): string[] => names.split(' ').map((name) => `${group}.${name}`)

/** All that the plugin's calls take, by the object that they are needed on. */
const PRIVILEGES = {
  folder: [
    ...within('Folder', 'Create Delete'),
    ...within('VirtualMachine.Inventory', 'CreateFromExisting Delete'),
    ...within('VirtualMachine.Interact', 'PowerOn PowerOff'),
    ...within('VirtualMachine.Config', 'AddExistingDisk AddNewDisk AddRemoveDevice AdvancedConfig CPUCount'),
    ...within('VirtualMachine.Config', 'DiskExtend EditDevice Memory RemoveDisk Settings'),
  ],
  'resource pool': ['Resource.AssignVMToPool'],
  datastore: ['Datastore.AllocateSpace', 'Datastore.FileManagement'],
  'port group': ['Network.Assign'],
  template: ['VirtualMachine.Provisioning.DeployTemplate'],
}

export async function checkPrivileges(call: Call, role: keyof typeof PRIVILEGES, entity: Ref): Promise<void> {
  const privId = PRIVILEGES[role]
  const granted = await call.session.run(call.signal, ({ managers, user, send }) => {
    const fields = { _this: managers.authorizationManager, entity, sessionId: user.key, privId }
    return send({ method: 'HasPrivilegeOnEntity', fields, answer: many(Flag) })
  })
  const lacking = privId.filter((_name, at) => !granted[at])
  if (lacking.length === 0) return
  throw new PluginError('denied', `On the ${role} (${entity.id}), the user lacks ${lacking.join(', ')}.`)
}
