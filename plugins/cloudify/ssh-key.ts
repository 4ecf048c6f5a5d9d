import { generateKeyPair } from 'node:crypto'
import { promisify } from 'node:util'
import ssh2 from 'ssh2'
import { z } from 'zod'
import { changeKept } from '../kit/kept.ts'
import { forgetAttributes } from '../kit/operations.ts'
import { keyFileEntry } from '../kit/scripting/hosts.ts'
import { type JsonObject, type OperationContext, PluginError } from '../sdk/index.ts'
import { makeSecret, removeSecrets } from './own-secrets.ts'
import { settingsOf, task } from './settings.ts'

const Storage = z.object({
  key_name: z.string().optional(),
  use_secret_store: z.boolean().optional(),
  use_secrets_if_exist: z.boolean().optional(),
})

const Key = Storage.extend({
  resource_config: Storage.extend({
    private_key_path: z.string().optional(),
    algorithm: z.literal('RSA').optional(),
    bits: z.int().min(1024).max(8192).default(2048),
  }).prefault({}),
  store_private_key_material: z.boolean().default(false),
  store_public_key_material: z.boolean().default(true),
})

type Pair = { private: string; public: string }

async function newPair(modulusLength: number): Promise<Pair> {
  const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength })
  const pem = String(privateKey.export({ type: 'pkcs1', format: 'pem' }))
  const parsed = ssh2.utils.parseKey(pem) as ssh2.ParsedKey
  return { private: pem, public: `ssh-rsa ${parsed.getPublicSSH().toString('base64')}` }
}

async function storedPair(name: string, { tenancy: { secrets } }: OperationContext): Promise<Pair | undefined> {
  const [secret, known] = [await secrets.get(`${name}_private`), await secrets.get(`${name}_public`)]
  if (typeof secret === 'string' && typeof known === 'string') return { private: secret, public: known }
  if (secret === undefined && known === undefined) return undefined
  throw new PluginError('invalid', `Only one of the secrets ${name}_private and ${name}_public exists.`)
}

/** The pair that is stored under the name, if that may be used, or else a new one. */
async function pairFor(
  name: string,
  settings: z.infer<typeof Key>,
  context: OperationContext,
): Promise<Pair & { stored: JsonObject }> {
  const config = settings.resource_config
  const isStored = config.use_secret_store || settings.use_secret_store
  const mayExist = isStored && (config.use_secrets_if_exist || settings.use_secrets_if_exist)
  const existing = mayExist ? await storedPair(name, context) : undefined
  const pair = existing ?? (await newPair(config.bits))
  context.conceal(pair.private)
  if (isStored && !existing) {
    await makeSecret(`${name}_private`, pair.private, context)
    await makeSecret(`${name}_public`, pair.public, context)
  }
  return { ...pair, stored: isStored ? { secret_key_name: name, secrets_key_owner: !existing } : {} }
}

export const sshKey = {
  create: task(async (inputs, context) => {
    const { instance, kept, deploymentId } = context
    const settings = await settingsOf(Key, inputs, context)
    const { key_name: name = settings.key_name, private_key_path: path } = settings.resource_config
    const pair = await pairFor(name ?? `${deploymentId}-${instance.id}`, settings, context)
    // No file is written: each worker has a disk of its own. SSH logins find the key by this path all the same.
    if (path) await changeKept(kept, keyFileEntry(path), () => pair.private)
    Object.assign(instance.runtimeProperties, {
      ...pair.stored,
      ...(path && { private_key_path: path }),
      ...(settings.store_public_key_material && { public_key_export: pair.public }),
      ...(settings.store_private_key_material && { private_key_export: pair.private }),
    })
  }),
  delete: task(async (_inputs, context) => {
    const path = context.instance.runtimeProperties.private_key_path
    await removeSecrets(context)
    if (typeof path === 'string') await context.kept.delete(keyFileEntry(path))
    forgetAttributes(context.instance)
  }),
}
