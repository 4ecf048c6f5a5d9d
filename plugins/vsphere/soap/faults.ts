import { z } from 'zod'
import { CodedError } from '../../kit/refusals.ts'
import type { FailureKind, Shortage } from '../../sdk/index.ts'
import { many, Reference } from './shapes.ts'

/** The first that matches. Any other fault, such as a busy machine or a host that is out of reach, may pass. */
const KINDS: [RegExp, FailureKind, Shortage?][] = [
  [/^(InvalidLogin|NoPermission|PasswordExpired|RestrictedVersion|NotEnoughLicenses)$/, 'denied'],
  [/^(NoDiskSpace|InsufficientStorageSpace)$/, 'capacity', 'zone'],
  [/^(Insufficient|NoCompatibleHost|NoActiveHostInCluster|NumVirtualCpus|MemorySizeNot|TooManyDevices)/, 'capacity'],
  [/^Invalid(Argument|Request|Type|Name|Property|VmConfig|DeviceSpec|DeviceBacking|DatastorePath)$/, 'invalid'],
  [/^(NotSupported|MethodNotFound|DeviceUnsupportedForVm\w+|FileTooLarge|CannotAccessNetwork)$/, 'invalid'],
]

export const Detail = z.object({
  '@xsi:type': z.string(),
  privilegeId: z.string().optional(),
  object: Reference.optional().catch(undefined),
  faultMessage: many(z.object({ message: z.string().optional() })),
})

export type Detail = z.infer<typeof Detail>

/** How a task, or one part of a reply, tells of a fault. */
export const LocalizedFault = z.object({ fault: Detail, localizedMessage: z.string().optional() })

export type LocalizedFault = z.infer<typeof LocalizedFault>

/** Its code is vCenter's name for it, such as `DuplicateName`. */
export class Fault extends CodedError {
  constructor(action: string, { fault, localizedMessage }: LocalizedFault) {
    const { '@xsi:type': code, privilegeId, object, faultMessage } = fault
    const [, kind = 'transient', shortage] = KINDS.find(([codes]) => codes.test(code)) ?? []
    const lack = code === 'NoPermission' && privilegeId && `It takes ${privilegeId} on ${object?.id ?? 'the object'}.`
    const reasons = [localizedMessage, ...faultMessage.map(({ message }) => message), lack].filter(Boolean)
    super(code, kind, [`vCenter refused ${action} (${code}).`, ...new Set(reasons)].join(' '), shortage && { shortage })
  }
}

export const GONE = /^(ManagedObjectNotFound|NotFound)$/
