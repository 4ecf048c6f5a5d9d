// Container images made of this computer's own programs, in the format of `docker save`.
import { execFileSync } from 'node:child_process'
import { hash } from 'node:crypto'
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from 'node:fs'
import { join } from 'node:path'
import { hostArchitecture } from '../../plugins/kit/toolchain/index.ts'
import { inCheckout } from './cli.ts'
import { writeFiles } from './operators.ts'

type Recipe = {
  tag: string
  /** By their paths in the image. The libraries that they need come along. */
  copies: Record<string, string>
  /** One that starts with `#!` is a program. */
  files?: Record<string, string>
  /** From each link's path to its target. */
  links?: Record<string, string>
  command?: string[]
  /** More of the image's configuration. */
  config?: object
}

const samePlace = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, path]))
const TOOLS = samePlace('/bin/sh', ...['env', 'cat', 'sleep', 'mkdir', 'chmod', 'rm'].map((name) => `/bin/${name}`))
const ACCOUNTS = {
  'etc/passwd': 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n',
  'etc/group': 'root:x:0:\nnogroup:x:65534:\n',
}

export function buildImage(folder: string, recipe: Recipe): string {
  const { tag, copies, files = {}, links = {}, command = [] } = recipe
  const work = mkdtempSync(join(folder, 'image-'))
  const root = writeFiles(join(work, 'root'), { ...ACCOUNTS, ...files })
  const copy = (to: string, from: string) => cpSync(from, join(root, to), { recursive: true, dereference: true })
  for (const [to, from] of Object.entries({ ...TOOLS, ...copies })) copy(to, from)
  const binaries = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /(?<!node_modules\/.*)bin\/[^/]+$|\.(so|node)$/.test(path),
  )
  const needed = execFileSync('sh', ['-c', 'ldd "$@" 2>/dev/null; true', 'sh', ...binaries], {
    cwd: root,
    encoding: 'utf8',
  })
  for (const library of new Set(needed.match(/(?<=\s)\/\S+(?= \()/g))) copy(library, library)
  for (const [name, text] of Object.entries(files)) if (text.startsWith('#!')) chmodSync(join(root, name), 0o755)
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path))
  mkdirSync(join(root, 'tmp'))
  chmodSync(join(root, 'tmp'), 0o1777)
  execFileSync('tar', ['--numeric-owner', '-C', root, '-cf', join(work, 'layer.tar'), '.'])
  rmSync(root, { recursive: true })
  const rootfs = { type: 'layers', diff_ids: [`sha256:${hash('sha256', readFileSync(join(work, 'layer.tar')))}`] }
  const config = { Env: ['PATH=/bin:/usr/bin:/usr/sbin'], Cmd: command, ...recipe.config }
  writeFiles(work, {
    'config.json': JSON.stringify({ architecture: hostArchitecture(), os: 'linux', config, rootfs }),
    'manifest.json': JSON.stringify([{ Config: 'config.json', RepoTags: [tag], Layers: ['layer.tar'] }]),
  })
  execFileSync('tar', ['--remove-files', '-cf', 'image.tar', 'manifest.json', 'config.json', 'layer.tar'], {
    cwd: work,
  })
  return join(work, 'image.tar')
}

export const MEMCACHED: Recipe = { tag: 'slipway.local/memcached:1', copies: samePlace('/usr/bin/memcached') }

export const NGINX: Recipe = {
  tag: 'slipway.local/nginx:1',
  copies: samePlace('/usr/sbin/nginx'),
  files: {
    'usr/share/nginx/html/index.html': 'From the image',
    'var/lib/nginx/.keep': '',
    'etc/nginx/nginx.conf': `daemon off; user nobody nogroup; pid /tmp/pid; events {}
      http { access_log off; server { listen 80; root /usr/share/nginx/html; } }`,
  },
  command: ['nginx', '-e', 'stderr'],
}

const postgresFolder = () => `/usr/lib/postgresql/${Math.max(...readdirSync('/usr/lib/postgresql').map(Number))}`

/** Debian's, with the user and the PATH of the official image. */
export const postgresRecipe = (tag: string): Recipe => ({
  tag,
  copies: samePlace(
    ...['bash', 'mv', 'locale'].map((name) => `/bin/${name}`),
    ...['initdb', 'postgres', 'pg_ctl', 'pg_isready'].map((name) => `${postgresFolder()}/bin/${name}`),
    ...['plpgsql', 'dict_snowball'].map((name) => `${postgresFolder()}/lib/${name}.so`),
    postgresFolder().replace('/lib/', '/share/'),
    ...['UTC', 'GMT'].map((name) => `/usr/share/zoneinfo/${name}`),
  ),
  files: { 'etc/passwd': 'postgres:x:999:999::/tmp:/bin/sh\n' },
  config: { Env: [`PATH=/bin:${postgresFolder()}/bin`] },
})

export const redisRecipe = (tag: string): Recipe => ({ tag, copies: samePlace('/bin/bash', '/usr/bin/redis-server') })

/** What deploy/Dockerfile makes, with this computer's programs in place of its base image. */
export function slipwayRecipe(tag: string, scratch: string): Recipe {
  const dockerfile = readFileSync(inCheckout('deploy/Dockerfile'), 'utf8')
  const given = (word: string) => [...dockerfile.matchAll(new RegExp(`^${word} (.*)`, 'gm'))].map(([, text]) => text)
  execFileSync(process.execPath, [inCheckout('scripts/assemble.js'), scratch])
  return {
    tag,
    copies: {
      '/opt/slipway': scratch,
      '/bin/node': process.execPath,
      ...samePlace('/bin/bash', '/usr/bin/env', ...['tini', 'id', 'base64'].map((name) => `/usr/bin/${name}`)),
    },
    links: { 'bin/slipway': /ln -s (\S+)/.exec(dockerfile)[1] },
    command: JSON.parse(given('CMD')[0]),
    config: {
      Entrypoint: JSON.parse(given('ENTRYPOINT')[0]),
      User: given('USER')[0],
      Env: ['PATH=/bin:/usr/bin', ...given('ENV').flatMap((line) => line.split(' '))],
    },
  }
}

function withDependencies(names: string[], found = new Set<string>()) {
  for (const name of names.filter((one) => !found.has(one) && existsSync(inCheckout(`node_modules/${one}`)))) {
    const { dependencies = {} } = JSON.parse(readFileSync(inCheckout(`node_modules/${name}/package.json`), 'utf8'))
    const nested = inCheckout(`node_modules/${name}/node_modules`)
    const inner = existsSync(nested) ? readdirSync(nested).filter((one) => !/^[.@]/.test(one)) : []
    withDependencies(
      [...Object.keys(dependencies), ...inner.map((one) => `${name}/node_modules/${one}`)],
      found.add(name),
    )
  }
  return found
}

const SITE = '/usr/lib/python3/dist-packages'

/** Python's own library, and the packages that Ansible and its Kubernetes modules load. */
function pythonPaths(): string[] {
  const script = `import os, sys, ansible.executor.playbook_executor, ansible.galaxy.collection, kubernetes.dynamic
print(os.path.dirname(os.__file__), *(getattr(one, '__file__', '') for one in list(sys.modules.values())))`
  const [standard, ...files] = execFileSync('/usr/bin/python3', ['-c', script], { encoding: 'utf8' }).split(/\s+/)
  const loaded = (name: string) => files.some((file) => `${file}/`.startsWith(`${SITE}/${name}/`))
  const packages = readdirSync(SITE).filter((name) => name.endsWith('-info') || loaded(name))
  return [standard, ...[...packages, 'ansible_collections/kubernetes/core'].map((name) => join(SITE, name))]
}

/** Slipway and Ansible, without the clouds' SDKs and the collections that no test uses. */
export function operatorRecipe(): Recipe {
  const modules = withDependencies('commander fastify js-yaml pino prom-client seek-bzip tar yauzl zod'.split(' '))
  const own = [
    'package.json',
    'dist/services',
    'dist/plugins',
    'blueprints/types',
    ...[...modules].map((name) => `node_modules/${name}`),
  ]
  return {
    tag: 'slipway.local/operator:1',
    copies: {
      '/bin/node': process.execPath,
      ...Object.fromEntries(own.map((path) => [`/slipway/${path}`, inCheckout(path)])),
      ...samePlace('/usr/bin/python3', '/usr/bin/ansible-playbook', '/usr/lib/locale/C.utf8', ...pythonPaths()),
      ...samePlace(/"(.*)"/.exec(execFileSync('/usr/bin/openssl', ['version', '-m'], { encoding: 'utf8' }))[1]),
    },
    files: { 'bin/slipway': '#!/bin/sh\nexec node /slipway/dist/services/cli/main.js "$@"\n' },
  }
}
