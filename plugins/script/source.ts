import { readFile } from 'node:fs/promises'
import { z } from 'zod'
import { inFolder, str } from '../kit/scripting/index.ts'
import { type OperationContext, PluginError } from '../sdk/index.ts'

/** `name` is its file's in the job's folder. */
type Script = { name: string; content: Buffer; isPython: boolean }

/** What the script and the fabric plugin have in common of the input `process`. */
export const Process = z.object({
  cwd: z.string().nullish(),
  env: z.record(z.string(), z.json()).nullish(),
  args: z.array(z.json()).nullish(),
  command_prefix: z.string().nullish(),
})

const PYTHON_SHEBANG = /^#!.*python/
/** After any comments. A shell script may have Python further down, in a here-document. */
const PYTHON_STATEMENT = /^(?:[ \t]*(?:#.*)?\n)*(from [\w.]+ import |import [\w.]+|print\(|ctx\.\w|def \w+\(|""")/

async function contentOf(path: string, context: OperationContext): Promise<Buffer> {
  if (/^https?:\/\//i.test(path)) return Buffer.from(await context.fetchText(path))
  return readFile(await context.packageFile(path)).catch((cause: unknown) => {
    throw new PluginError('invalid', `The package has no script '${path}'.`, { cause })
  })
}

/** A shell takes a Windows editor's marks for part of a command. What has a NUL is a program, or carries one. */
function asUnix(content: Buffer): Buffer {
  const bytes = content.toString('latin1')
  if (/^(\xff\xfe|\xfe\xff)/.test(bytes)) throw new PluginError('invalid', 'The script is in UTF-16. Save it as UTF-8.')
  if (content.includes(0)) return content
  return Buffer.from(bytes.replace(/^(\xef\xbb\xbf)?(\s+(?=#!))?/, '').replaceAll(/\r\n?/g, '\n'), 'latin1')
}

export async function scriptOf(
  {
    script_path: path,
    script_source: source,
  }: { script_path?: string | null | undefined; script_source?: string | null | undefined },
  context: OperationContext,
): Promise<Script> {
  if (source) {
    const content = asUnix(Buffer.from(source))
    const text = String(content)
    return { name: 'script', content, isPython: (text.startsWith('#!') ? PYTHON_SHEBANG : PYTHON_STATEMENT).test(text) }
  }
  if (!path) throw new PluginError('invalid', 'A script needs the input script_path or script_source.')
  const ending = /\.\w{1,8}$/.exec(path.replace(/\?.*/, ''))?.[0].toLowerCase() ?? ''
  return { name: `script${ending}`, content: asUnix(await contentOf(path, context)), isPython: ending === '.py' }
}

export const mayImportCloudify = ({ isPython, content }: Script): boolean =>
  isPython || PYTHON_SHEBANG.test(content.subarray(0, 200).toString())

/** The prefix and the arguments are the blueprint's own command line, and so are not quoted. */
export function commandLineOf({ name }: Script, { command_prefix: prefix, args }: z.infer<typeof Process>): string {
  if (!prefix && !args?.length) return `exec ${inFolder(name)}`
  return [prefix, inFolder(name), ...(args ?? []).map(str)].filter(Boolean).join(' ')
}
