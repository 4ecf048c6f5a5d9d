import { copyFile, mkdir, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { callCommand } from '../call-command.ts'
import { listCommand, VISIBILITY_FLAG } from '../listing.ts'
import { flag, type Group, type Spec, tolerated } from '../spec.ts'
import { requireFile, uploading, withFolder } from '../upload.ts'

const upload: Spec<{ wagon: string; yamlPath: string[]; title?: string; visibility?: string; typesOnly?: boolean }> = {
  usage: 'upload <wagon>',
  summary: "Upload an IaaS plugin's npm package, or a wagon and its plugin.yaml, each a file or a URL",
  flags: [
    flag('-y, --yaml-path <file>', "The plugin's YAML", { repeats: true }),
    flag('--title <title>', 'A name for people'),
    flag('--types-only', 'For a wagon that cannot run here: let blueprints import its YAML all the same'),
    VISIBILITY_FLAG,
    tolerated('-i, --icon-path <file>'),
  ],
  examples: ['plugins upload slipway-acme-1.0.0.tgz', 'plugins upload example-1.0.wgn -y plugin.yaml'],
  async run({ wagon, yamlPath, title, visibility, typesOnly: types_only }, session) {
    const { download, packFolder } = await import('../../packages/index.ts')
    const signal = session.interrupted
    const plugin = await withFolder(async (folder) => {
      const [parts, archive] = [join(folder, 'plugin'), join(folder, 'plugin.tar.gz')]
      await mkdir(parts)
      for (const source of [wagon, ...yamlPath]) {
        const file = join(parts, source === wagon ? 'plugin.wgn' : basename(source).replace(/\?.*/, ''))
        if (/^https?:\/\//i.test(source)) await download(source, file, { allow: 'any', signal })
        else await requireFile(source).then(() => copyFile(source, file))
      }
      await writeFile(archive, packFolder(parts), { signal })
      const { plugins } = await session.client()
      return uploading(session, archive, (content) =>
        plugins.upload({ title, visibility, types_only }, content, signal),
      )
    })
    if (plugin.replaced_by && !plugin.is_runnable)
      session.out.notice(`Its Python is not run. The built-in plugin ${plugin.replaced_by} replaces it.`)
    session.out.result(plugin, `Uploaded plugin ${plugin.package_name} ${plugin.package_version}, as ${plugin.id}.`)
  },
}

export const commands: Group = [
  upload,
  listCommand({
    summary: 'List uploaded plugins',
    examples: ['plugins list'],
    sortBy: 'uploaded_at',
    list: ({ plugins }, query) => plugins.list(query),
    row: (plugin) => plugin,
    columns: ['id', 'package_name', 'package_version', 'uploaded_at', 'visibility', 'tenant_name', 'created_by'],
  }),
  callCommand({
    usage: 'get <id>',
    summary: 'Show a plugin',
    examples: ['plugins get PLUGIN'],
    call: ({ plugins }, { id }: { id: string }) => plugins.get(id),
  }),
  callCommand({
    usage: 'delete <id>',
    summary: 'Delete a plugin',
    flags: [flag('-f, --force', 'Although a blueprint imports it')],
    examples: ['plugins delete PLUGIN'],
    call: ({ plugins }, { id, force }: { id: string; force?: boolean }) => plugins.delete(id, force),
    text: ({ package_name, package_version }) => `Deleted plugin ${package_name} ${package_version}.`,
  }),
]
