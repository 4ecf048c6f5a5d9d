import { changeKept } from '../kit/kept.ts'
import { type Json, type OperationContext, PluginError } from '../sdk/index.ts'

const entryOf = ({ instance }: OperationContext): string => `secrets/${instance.id}`

/** Each name is noted before its secret is made, so a repeat knows it for ours, and nobody else's is ever changed. */
export async function makeSecret(name: string, value: Json, context: OperationContext): Promise<void> {
  const { kept, tenancy } = context
  // Wrapped, since what is kept counts as a secret, and a name is none.
  const mark = Buffer.from(name).toString('hex')
  if (!(await kept.get<string[]>(entryOf(context)))?.value.includes(mark)) {
    if ((await tenancy.secrets.get(name)) !== undefined)
      throw new PluginError('invalid', `The secret '${name}' exists already. Choose another name, or delete it.`)
    await changeKept<string[]>(kept, entryOf(context), (marks = []) => [...marks, mark])
  }
  await tenancy.secrets.put({ name, value, hidden: true, replace: true })
}

export async function removeSecrets(context: OperationContext): Promise<void> {
  const { kept, tenancy } = context
  for (const mark of (await kept.get<string[]>(entryOf(context)))?.value ?? [])
    await tenancy.secrets.remove(Buffer.from(mark, 'hex').toString())
  await kept.delete(entryOf(context))
}
