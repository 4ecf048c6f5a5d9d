// The process that runs an uploaded plugin for one account. Its arguments are the plugin's main file and a folder.
import { readFile } from 'node:fs/promises'
import { pathToFileURL } from 'node:url'
import { NOBODY } from '../../../plugins/sdk/posix.ts'
import { type Iaas, type JsonObject, type Plugin, PluginError, type Records } from '../../../plugins/sdk/index.ts'
import { Channel, type Message } from './channel.ts'

const [main = '', folder = ''] = process.argv.slice(2)
let iaas: Iaas | undefined

const channel = new Channel(
  (message) => process.send?.(message),
  (name, args, signal) => (name === 'open' ? open(...(args as [JsonObject, string[]])) : perform(name, args, signal)),
)

function methodAt(path: string): ((...args: unknown[]) => unknown) | undefined {
  const [name = '', part] = path.split('.').reverse()
  const holder = Object(part ? Object(iaas)[part] : iaas)
  return typeof holder[name] === 'function' ? holder[name].bind(holder) : undefined
}

async function load(): Promise<Plugin | undefined> {
  try {
    return (await import(pathToFileURL(main).href)).plugin
  } catch (error) {
    throw new PluginError('invalid', `The plugin cannot be loaded: ${(error as Error).message}`)
  }
}

async function open(settings: JsonObject, paths: string[]): Promise<object> {
  const plugin = await load()
  if (!plugin?.openIaas) throw new PluginError('invalid', "The plugin's main file exports no `plugin` with `openIaas`.")
  const records = Object.fromEntries(
    ['get', 'compareAndSet', 'delete', 'list'].map((name) => [name, (...args: unknown[]) => channel.call(name, args)]),
  ) as unknown as Records
  iaas = plugin.openIaas(settings, { stateDir: folder, cacheDir: folder, progress: console.log }, records)
  const { visibilityDelayMs, callsPerSecond, hostBound, zonesAreHosts, guest } = iaas
  return {
    visibilityDelayMs,
    callsPerSecond,
    hostBound,
    zonesAreHosts,
    guest: guest && { ...guest, source: await readFile(guest.file, 'utf8') },
    methods: paths.filter(methodAt),
  }
}

async function perform(path: string, args: unknown[], signal: AbortSignal): Promise<unknown> {
  const answer = methodAt(path)?.(...(path === 'check' ? [signal, ...args] : [...args, signal]))
  if (!path.endsWith('.list')) return answer
  const all: unknown[] = []
  for await (const item of answer as AsyncIterable<unknown>) all.push(item)
  return all
}

if (process.getuid?.() === 0) {
  process.setgroups?.([])
  process.setgid?.(NOBODY)
  process.setuid?.(NOBODY)
}
process.on('message', (message: Message) => channel.receive(message))
process.on('disconnect', () => process.exit())
