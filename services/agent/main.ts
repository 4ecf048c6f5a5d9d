import { once } from 'node:events'
import { join } from 'node:path'
import csiProtocol from './csi.proto'
import { type Log, serve } from './grpc.ts'
import { type AgentOptions, parseOptions, USAGE } from './options.ts'
import registrationProtocol from './registration.proto'
import { DRIVER, identityService, nodeService, registrationService } from './services.ts'

const log: Log = (line) => console.error(`${new Date().toISOString()} ${line}`)

async function runAgent(options: AgentOptions): Promise<void> {
  // Whoever can reach the sockets can mount any disk.
  process.umask(0o077)
  const stopping = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')])
  const endpoint = join(options.kubeletDir, 'plugins', DRIVER, 'csi.sock')
  const csi = { 'csi.v1.Identity': identityService(), 'csi.v1.Node': nodeService(options, log) }
  const stopCsi = await serve(endpoint, csiProtocol, csi, log)
  // This comes second, because the kubelet calls the endpoint as soon as it sees this socket.
  const registry = join(options.kubeletDir, 'plugins_registry', `${DRIVER}-reg.sock`)
  const registration = { 'pluginregistration.Registration': registrationService(endpoint, log) }
  const stopRegistration = await serve(registry, registrationProtocol, registration, log)
  log(`Serving ${DRIVER} on ${endpoint}`)

  await stopping
  await Promise.all([stopRegistration(), stopCsi()])
}

function fail(message: string, status: number): never {
  console.error(message)
  process.exit(status)
}

function optionsOrExit(): AgentOptions {
  try {
    return parseOptions(process.argv.slice(2))
  } catch (error) {
    return fail(`${(error as Error).message}\n${USAGE}`, 2)
  }
}

runAgent(optionsOrExit()).catch((error: Error) => fail(error.message, 1))
