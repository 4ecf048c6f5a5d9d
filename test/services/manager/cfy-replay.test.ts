// Replays the requests that were recorded from the real cfy, and checks each status and every field that it read.
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import t from 'tap'
import { zip } from '../../support/archives.ts'
import { archiveOf, ONE_NODE, openManager, scriptNode } from '../../support/manager.ts'
import { blueprintText } from '../../support/rig.ts'
import { until } from '../../support/until.ts'

const RECORDING = [process.env.CFY_RECORDING, '../shared/contracts/cfy-requests.json'].find(
  (file) => file && existsSync(file),
)

/** Keys that cfy itself adds to a reply before it reads them, or reads only if they are there. */
const NOT_SENT =
  /#deployments|installed on|\.context$|execution_group_id|_instances$|\.sub_|_nodes$|_to_(create|delete)$|^message$|_to_install\[\]|installation_state\[\]/

/** Not the scenarios in which the recording's server was made to misbehave. */
const isReplayable = ({ scenario, requests }) =>
  /^(normal|work is still in progress|resource does not exist)/.test(scenario) && requests.length > 0

const APP = {
  ...ONE_NODE,
  inputs: Object.fromEntries(['size', 'tags', 'n', 'flag', 'token'].map((name) => [name, { default: 1 }])),
}
const archive = archiveOf(APP, { 'aws.yaml': blueprintText(APP) })
const wagon = zip({ name: 'demo/package.json', content: '{"package_name": "demo", "package_version": "1.0"}' })

function has(value, [step, ...rest]: string[]): boolean {
  if (step === undefined || value === null) return true
  const key = step.replace('[]', '')
  if (!Object.hasOwn(value, key)) return false
  return step.endsWith('[]') ? (value[key] ?? []).every((item) => has(item, rest)) : has(value[key], rest)
}

async function replay(t) {
  const { admin } = await openManager(t, {}, { fetchAllow: ['127.0.0.1'] })
  const files = createServer((_request, response) => response.end(archive)).listen(0, '127.0.0.1')
  t.teardown(() => files.close())
  const ignore = () => {}
  const names = {}

  function bodyOf(body) {
    if (body?.encoding === 'raw')
      return zip({ name: 'plugin.yaml', content: 'plugins: {}' }, { name: 'demo-1.0.wgn', content: wagon })
    if (body?.encoding !== 'multipart') return body?.json
    const form = new FormData()
    form.append('params', JSON.stringify(body.parts[0].json).replace(':18080', `:${files.address().port}`))
    if (body.parts[1]) form.append('blueprint_archive', new Blob([archive], { type: 'text/plain' }), 'filename')
    return form
  }

  async function settle() {
    for (const { id } of (await admin.executions.list()).items) await admin.ended(id)
  }

  /** The recording's server kept no state, so each command first gets the things that it takes for granted. */
  async function prepare({ command, requests }) {
    const makes = (path: string) => requests.some((request) => request.method === 'PUT' && request.path.includes(path))
    await settle()
    for (const { id } of (await admin.deployments.list()).items) await admin.deployments.delete(id, { force: true })
    for (const { id } of (await admin.blueprints.list()).items) await admin.blueprints.delete(id)
    if (/tenants add-user/.test(command))
      await admin.users.create({ username: 'bob', password: 'a password', role: 'default' })
    if (/users create/.test(command)) await admin.users.delete('bob')
    if (/secrets create/.test(command)) await admin.secrets.delete('k').catch(ignore)
    if (/plugins upload/.test(command) && names['pl-1']) await admin.plugins.delete(names['pl-1'])
    if (!/blueprints|dep|install|execution|events|node|workflows/.test(command) || makes('/blueprints/')) return
    await admin.upload(
      'bp',
      /cancel|resume/.test(command) ? { node_templates: { vm: scriptNode() } } : APP,
      { labels: [{ env: 'dev' }] },
      { 'create.sh': /cancel/.test(command) ? 'sleep 0.3' : 'false' },
    )
    await admin.upload('bp2', APP)
    if (makes('/deployments/') || /blueprints delete/.test(command)) return
    await admin.deployments.create('dep', { blueprint_id: 'bp', labels: [{ env: 'dev' }] })
    names.vm_abc123 = (await admin.nodeInstances.list()).items[0].id
    if (/deployments delete/.test(command)) return
    names['ex-1'] = (await admin.executions.start({ deployment_id: 'dep', workflow_id: 'install' })).id
    if (!/cancel/.test(command)) await settle()
  }

  await until(() => files.listening)
  const recorded = JSON.parse(readFileSync(RECORDING, 'utf8')).commands.filter(isReplayable)
  t.ok(recorded.length > 70)
  for (const command of recorded) {
    await prepare(command)
    for (const { method, path, query, body, mock_status: status } of command.requests) {
      // A blueprint is parsed before its upload is answered, so cfy has no upload to follow.
      if (!path.startsWith('/api') || path.endsWith('/up-1')) continue
      const url = `${path}?${new URLSearchParams(query).toString()}`.replaceAll(
        /ex-1|pl-1|vm_abc123|(?<=tokens\/)abc/g,
        (name) => names[name],
      )
      const reply = await admin.request(method, url, bodyOf(body))
      const title = `${command.command}: ${method} ${path}`
      t.equal(reply.status, status === 204 ? 200 : status, title, { reply: reply.body })
      const made = { '/executions': 'ex-1', '/plugins': 'pl-1', '/tokens': 'abc', '/initiate': 'ex-1' }[
        /\/\w+$/.exec(path)?.[0]
      ]
      if (method === 'POST' && made) names[made] = reply.body.execution_id ?? reply.body.id
      if (method === 'POST' && made === 'ex-1') await settle()

      const included = new URLSearchParams(query).get('_include')?.split(',')
      const read = (command.response_fields?.[`${method} ${path}`]?.read ?? []).filter((field) => !NOT_SENT.test(field))
      const due = read.filter((field) => !included || included.includes(field.replace('items[].', '')))
      if (reply.status < 400)
        t.same(
          due.filter((field) => !has(reply.body, field.split('.'))),
          [],
          `${title} has what cfy reads`,
        )
    }
  }
}

t.test(
  "cfy's recorded requests",
  { skip: !RECORDING && 'The recording is not here. Set CFY_RECORDING to its path.' },
  replay,
)
