// The ctx command, form by form, and the Python module that stands for Cloudify's.
import t from 'tap'
import { link } from '../../simulation/blueprint.ts'
import { collectOften } from '../../support/garbage.ts'
import { openRig } from '../../support/rig.ts'
import { AWKWARD, lifecycle, outputOf, printedBy } from '../../support/scripts.ts'

const rig = await openRig({}, {}, { taskRetries: 0 })
t.teardown(() => rig.close())

const PROPERTIES = { port: 80, off: false, tree: { list: [{ leaf: "it's" }, null, true] } }
const FILES = {
  'files/plain.txt': 'plain\n',
  'files/deep/logo.bin': '\0\u0001binary',
  'files/page.j2':
    '{{ ctx.node.id }}:{{ ctx.node.properties.port }}\n{% for n in range(2) %}\n{{ word | upper }}{{ n }}{% endfor %} {{ none_such | default("d") }}\n',
  'files/endless.j2': '{% for n in range(1000000000) %}{{ n }}{% endfor %}',
}
const node_types = {
  App: {
    derived_from: 'cloudify.nodes.Root',
    properties: Object.fromEntries(Object.entries(PROPERTIES).map(([name, value]) => [name, { default: value }])),
  },
}

const deploy = (name: string, script: string, operation = {}, others = {}, rest = {}) =>
  rig.deploy(
    {
      node_types,
      node_templates: {
        app: lifecycle({ create: { implementation: name, ...operation } }, { type: 'App', ...rest }),
        ...others,
      },
    },
    { files: { ...FILES, [name]: script } },
  )
const shell = (script: string, operation = {}) => deploy('create.sh', `#!/bin/bash\n${script}\n`, operation)
const PREAMBLE =
  'from cloudify import ctx\nfrom cloudify.exceptions import *\nfrom cloudify.state import ctx_parameters as inputs\n'
const python = (script: string, ...more) => deploy('create.py', `${PREAMBLE}${script}\n`, ...more)

await t.test('each form prints what Cloudify prints', async (t) => {
  const forms = {
    'node id': 'app',
    'node type-hierarchy': "['cloudify.nodes.Root', 'App']",
    'node number_of_instances': '1',
    'node properties port': '80',
    'node properties off': '',
    '-j node properties off': 'false',
    'node properties tree': `{'list': [{'leaf': "it's"}, None, True]}`,
    'node properties tree --json-output': '{"list": [{"leaf": "it\'s"}, null, true]}',
    'node properties "tree.list[0].leaf"': "it's",
    'node properties get missing fallback': 'fallback',
    'instance index': '1',
    'instance runtime-properties a.b @5': '',
    'instance runtime-properties a': "{'b': 5}",
    '--json-arg-prefix % instance runtime-properties flag %true': '',
    'instance runtime-properties flag': 'True',
    'instance runtime-properties items @home': '',
    'instance runtime-properties items': '@home',
    'instance runtime-properties pop flag': 'True',
    'instance runtime-properties __proto__.x y': '',
    'instance update': '',
    'operation name': 'cloudify.interfaces.lifecycle.create',
    '-j operation retry-number': '0',
    'workflow-id': 'install',
    'tenant-name': 'default_tenant',
    type: 'node-instance',
    'get-resource files/plain.txt': 'plain',
  }
  const d = await shell(
    Object.keys(forms)
      .map((form) => `echo "$(ctx ${form} || echo FAILED)"`)
      .join('\n'),
  )
  t.strictSame(printedBy(await d.run('install')), Object.values(forms))
  t.equal(
    JSON.stringify((await d.instance('app')).runtimeProperties),
    '{"a":{"b":5},"items":"@home","__proto__":{"x":"y"}}',
  )
})

await t.test('a wrong call says why, and exits with 1', async (t) => {
  // The limit on a template's time must outlast the collector.
  collectOften(t)
  const faults = {
    'node properties missing': 'There is no property missing.',
    'node properties port 81': 'read-only',
    'instance runtime-properties a b c': 'Quote what has spaces',
    'nodes id': "'nodes' is unknown here. Use one of: node, instance",
    'source node id': "'source' is unknown here",
    'get-resource ../../secret.key': "outside the blueprint's package",
    'download-resource nothing': "The package has no file 'nothing'",
    'get-resource-and-render files/endless.j2': 'cannot be rendered',
  }
  const lines = printedBy(
    await (
      await shell(
        Object.keys(faults)
          .map((form) => `echo "$(ctx ${form} 2>&1) $?"`)
          .join('\n'),
      )
    ).run('install'),
  )
  for (const [at, fault] of Object.values(faults).entries()) t.match(lines[at], new RegExp(`${fault}.* 1$`))
  const d = await shell('. ctx-sh\nctx node properties missing\necho went on')
  t.match(await d.attempt('install'), { error: /exited with status 1/ })
})

await t.test('text arrives unchanged, also when it is long', async (t) => {
  const script = `ctx instance runtime-properties echoed "$text"
ctx instance runtime-properties long "$(seq 20000)"
[ "$(ctx instance runtime-properties long)" = "$(seq 20000)" ]`
  const d = await shell(script, { inputs: { text: AWKWARD } })
  await d.run('install')
  t.equal((await d.instance('app')).runtimeProperties.echoed, AWKWARD)
})

await t.test("files are written by the script's own account", async (t) => {
  const d = await shell(`set -e
file=$(ctx download-resource files/deep/logo.bin) && od -An -c "$file" | tr -d ' ' && rm -r "$(dirname "$file")"
cat "$(ctx download-resource-and-render files/page.j2 new/page '@{"template_variables": {"word": "w"}}')"; echo
ctx download-directory files tree >/dev/null && cat tree/plain.txt && ls tree/deep
ctx download-resource files/plain.txt /etc/slipway-planted 2>/dev/null || echo refused
rmdir "$(ctx plugin workdir)"`)
  t.strictSame(printedBy(await d.run('install')), [
    '\\0001binary',
    'app:80',
    '',
    'W0',
    'W1 d',
    'plain',
    'logo.bin',
    'refused',
  ])
})

await t.test('an outcome counts for more than the exit status, and only one is allowed', async (t) => {
  const endOf = async (script: string) => await (await shell(script, { max_retries: 2 })).attempt('install')
  const aborted = await endOf('ctx abort-operation "no way"; echo "went on after $?"')
  t.match(aborted, { error: /failed: no way$/ })
  t.strictSame(printedBy(aborted), ['went on after 1'])
  const retried = await endOf(
    'n=$(ctx -j operation retry-number); echo $n; [ $n = 2 ] || ctx retry-operation later @0; exit 0',
  )
  t.same([retried.status, printedBy(retried)], ['terminated', ['0', '1', '2']])
  t.match(await endOf('ctx operation retry soon @0'), { error: /failed: soon$/ })
  t.match(await endOf('ctx returns a; ctx returns b; exit 0'), { error: /only abort, retry or return once/ })
})

await t.test("a relationship's operation has both ends", async (t) => {
  const interfaces = (implementation: string) => ({
    'cloudify.interfaces.relationship_lifecycle': { establish: implementation },
  })
  const relationship = {
    ...link('depends_on', 'db'),
    source_interfaces: interfaces('#!/bin/sh\nctx source instance runtime-properties to "$(ctx target node id)"'),
    target_interfaces: interfaces(
      'from cloudify import ctx\nctx.target.instance.runtime_properties["by"] = ctx.source.node.properties["port"]',
    ),
  }
  const walk = 'print([(one.type, one.target.node.id) for one in ctx.instance.relationships])'
  const d = await python(walk, {}, { db: { type: 'cloudify.nodes.Root' } }, { relationships: [relationship] })
  t.strictSame(printedBy(await d.run('install')), ["[('cloudify.relationships.depends_on', 'db')]"])
  t.same(
    [(await d.instance('app')).runtimeProperties, (await d.instance('db')).runtimeProperties],
    [{ to: 'db' }, { by: 80 }],
  )
})

await t.test("Cloudify's own protocol is spoken too", async (t) => {
  const d = await shell(`curl -s --data '{"args": ["node", "properties", "port"]}' "$CTX_SOCKET_URL"`)
  t.strictSame(printedBy(await d.run('install')), ['{"type":"result","payload":80}'])
})

await t.test('Python has typed inputs, a logger, files, and properties that change in depth', async (t) => {
  const d = await python(
    `assert __name__ == "__main__"
properties = ctx.instance.runtime_properties
properties["all"] = {"text": inputs["text"], "list": inputs.get("list")}
ctx.instance.update()
properties["all"]["list"].append(ctx.node.properties["port"])
ctx.logger.warning("%s of %s", ctx.operation.name, ctx.node.id)
print(ctx.get_resource("files/plain.txt"), ctx.get_resource_and_render("files/page.j2", {"word": "x"})[:6])
print(open(ctx.download_directory("files", "tree") + "/plain.txt").read().strip(), len(inputs["large"]))`,
    { inputs: { text: AWKWARD, list: [1, null], large: 'x'.repeat(200_000) } },
  )
  const execution = await d.run('install')
  t.match(
    execution.events.find(({ level }) => level === 'warning'),
    { message: 'cloudify.interfaces.lifecycle.create of app' },
  )
  t.strictSame(printedBy(execution), ["b'plain\\n' app:80", 'plain 200000'])
  t.strictSame((await d.instance('app')).runtimeProperties, { all: { text: AWKWARD, list: [1, null, 80] } })
})

await t.test("Python's exceptions decide on a retry, and what it set before is kept", async (t) => {
  const cases = {
    'raise NonRecoverableError("never")': [1, /failed: never$/],
    'raise RecoverableError("again", retry_after=0)': [2, /failed: again$/],
    'ctx.operation.retry("wait", 0)': [2, /failed: wait$/],
    'ctx.abort_operation("stop")': [1, /failed: stop$/],
    '1 / 0': [2, /ZeroDivisionError: division by zero$/],
    'raise SystemExit(4)': [2, /exited with status 4/],
    'properties["odd"] = object()': [1, /odd is not saved/],
  }
  for (const [ending, [tries, error]] of Object.entries(cases)) {
    const count = 'properties = ctx.instance.runtime_properties\nproperties["tries"] = properties.get("tries", 0) + 1'
    const d = await python(`${count}\n${ending}`, { max_retries: 1, retry_interval: 0 })
    t.match(await d.attempt('install'), { error }, ending)
    t.equal((await d.instance('app')).runtimeProperties.tries, tries)
  }
  const late = await python('import time\nctx.instance.runtime_properties["id"] = "i-1"\ntime.sleep(60)', {
    timeout: 3,
  })
  t.match(await late.attempt('install'), { error: /timed out/ })
  t.strictSame((await late.instance('app')).runtimeProperties, { id: 'i-1' })
})

await t.test('with eval_python off, it is a program that may still import cloudify', async (t) => {
  const script =
    '#!/usr/bin/env python3\nimport sys\nfrom cloudify import ctx\nctx.instance.runtime_properties["args"] = sys.argv[1:]\n'
  const d = await deploy('create.py', script, {
    inputs: { process: { eval_python: false, args: ['one two', '"three four"'] } },
  })
  t.strictSame(outputOf(await d.run('install')), [])
  t.strictSame((await d.instance('app')).runtimeProperties, { args: ['one', 'two', 'three four'] })
})

await t.test("the REST client's reads come through the operation", async (t) => {
  const script = `from cloudify.manager import get_rest_client
client = get_rest_client()
for one in client.node_instances.list(deployment_id=ctx.deployment.id, state="creating"):
    print(client.nodes.get(ctx.deployment.id, one.node_id).type, [link["target_name"] for link in one.relationships])
print(client.deployments.get(ctx.deployment.id).inputs, ctx.get_managers())
client.sites.list()`
  const d = await python(
    script,
    {},
    { db: { type: 'cloudify.nodes.Root' } },
    { relationships: [link('depends_on', 'db')] },
  )
  const execution = await d.attempt('install')
  t.strictSame(printedBy(execution), ["App ['db']", '{} []'])
  t.match(execution.error, 'It uses client.sites of the REST client, which Slipway does not offer')
})
