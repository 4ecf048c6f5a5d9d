// A worker as a hardened container has it: a uid with no passwd entry, no home, and one folder that it may write in.
import { readdirSync } from 'node:fs'
import { isolate } from '../../support/isolate.ts'
import { openRig } from '../../support/rig.ts'
import { lifecycle, outputOf, printedBy } from '../../support/scripts.ts'

const CONTAINER = `set -e
mount -t tmpfs none /var/tmp
mkdir /var/tmp/writable /var/tmp/noexec
mount -t tmpfs none /var/tmp/writable
mount -t tmpfs -o noexec none /var/tmp/noexec
mount -o remount,ro /var/tmp
exec env -u HOME -u USER -u LOGNAME SLIPWAY_CACHE=/var/tmp/cache TMPDIR=/var/tmp/writable \\
  unshare --user --map-user=54321 --map-group=54321 "$@"`

isolate('--mount', 'sh', '-c', CONTAINER, 'sh')
const { default: t } = await import('tap')

await t.test('in a hardened container', { timeout: 120_000 }, async (t) => {
  const rig = await openRig({}, {}, { taskRetries: 0 })
  t.teardown(() => rig.close())
  async function attempt(create: unknown, files = {}) {
    const blueprint = { imports: ['slipway/ansible.yaml'], node_templates: { app: lifecycle({ create }) } }
    return (await rig.deploy(blueprint, { files })).attempt('install')
  }

  await t.test('a script has temporary files and a workdir', async (t) => {
    const inTmpdir = /^\/var\/tmp\/writable\//
    t.match(printedBy(await attempt('#!/bin/sh\nmktemp\nctx plugin workdir')), [inTmpdir, inTmpdir])
    t.match(printedBy(await attempt('from cloudify import ctx\nprint(ctx.plugin.workdir)')), [inTmpdir])
  })

  await t.test('its folder goes, though it has made parts of it read-only', async (t) => {
    t.match(await attempt('#!/bin/sh\nmkdir -p kept/deep && chmod 500 kept .'), { status: 'terminated' })
    t.notMatch(readdirSync('/var/tmp/writable').join(), 'slipway-run-')
  })

  await t.test('a playbook runs modules, in a copy of its package', async (t) => {
    const tasks = [{ copy: { content: 'x', dest: '{{ playbook_dir }}/made' } }]
    const files = { 'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]) }
    const execution = await attempt({ implementation: 'ansible.run', inputs: { playbook: 'site.yml' } }, files)
    t.equal(execution.status, 'terminated', String(execution.error))
    t.notMatch(readdirSync(rig.folder, { recursive: true }).join('\n'), /made$/m)
  })

  await t.test('a folder in which nothing may run is named as the cause', async (t) => {
    process.env.TMPDIR = '/var/tmp/noexec'
    t.match(outputOf(await attempt('#!/bin/sh\ntrue')).join('\n'), /\/var\/tmp\/noexec is mounted noexec.*TMPDIR/)
  })
})
