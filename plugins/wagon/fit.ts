import { z } from 'zod'
import { run } from '../kit/run.ts'
import { inSandbox } from '../kit/sandbox.ts'
import { PluginError, type WagonNeeds } from '../sdk/index.ts'

const Python = z.object({ program: z.string(), minor: z.int(), platform: z.string(), hasPip: z.boolean() })

type Python = z.infer<typeof Python>

/** A Python for macOS may be built for both processors, and runs the wheels of the one that it is on. */
const DESCRIBE = `import importlib.util, json, platform, sys, sysconfig
print(json.dumps({"program": sys.executable, "minor": sys.version_info[1],
  "platform": sysconfig.get_platform().replace("universal2", platform.machine()),
  "hasPip": importlib.util.find_spec("ensurepip") is not None}))`

/** Slipway has modules of its own in place of these. */
export const isCloudifys = (wheel: string): boolean =>
  /(^|\/)(cloudify_(common|plugins_common|rest_client|script_plugin|dsl_parser)|fusion_common)-[^/]*$/i.test(wheel)

type Tags = { wheel: string; pythons: string[]; abi: string; platforms: string[] }

function tagsOf(wheel: string): Tags {
  const [pythons = '', abi = '', platforms = ''] = wheel
    .replace(/\.whl$/, '')
    .split('-')
    .slice(-3)
  return { wheel, pythons: pythons.split('.'), abi, platforms: platforms.split('.') }
}

const versionOf = (tag: string): string => tag.replace(/^\D*(\d)\.?(\d*)$/, '$1.$2').replace(/\.$/, '')

function fitsVersion({ pythons, abi }: Tags, { minor }: Python): boolean {
  return pythons.some((tag) => {
    const [major, wanted] = versionOf(tag).split('.')
    const goesOnWorking = tag.startsWith('py') || abi === 'abi3'
    return major === '3' && (goesOnWorking ? Number(wanted ?? 0) <= minor : Number(wanted) === minor)
  })
}

function fitsPlatform({ platforms }: Pick<Tags, 'platforms'>, { platform }: Python): boolean {
  const [system = '', ...rest] = platform.split('-')
  const own = new RegExp(`^(many)?${system}.*_(${rest.at(-1)}|universal2)$`)
  return platforms.some((tag) => tag === 'any' || own.test(tag))
}

/** Why not. Pure wheels that were gathered for one Python 3 are taken to work on the others. */
export function misfitOf({ pythons, platform, wheels }: WagonNeeds, python: Python): string | undefined {
  const tags = wheels.filter((wheel) => !isCloudifys(wheel)).map(tagsOf)
  const foreign = tags.find((one) => !fitsPlatform(one, python))
  if (foreign)
    return `It needs the platform ${foreign.platforms[0]}, for ${foreign.wheel}, and this is ${python.platform}.`
  if (!fitsPlatform({ platforms: [platform] }, python))
    return `It needs the platform ${platform}, and this is ${python.platform}.`
  const stated = pythons.map(versionOf)
  const dated = tags.find((one) => !fitsVersion(one, python))
  const isOnlyFor2 = stated.length > 0 && stated.every((version) => version.startsWith('2'))
  if (!dated && !isOnlyFor2) return undefined
  const wanted = dated ? `${dated.pythons.map(versionOf).join(' or ')}, for ${dated.wheel}` : stated.join(' or ')
  return `It needs Python ${wanted}, and this has 3.${python.minor}.`
}

/** As the account that will run it, which may not reach all of the manager's PATH. */
function describe(name: string, signal: AbortSignal): Promise<Python | undefined> {
  return inSandbox({}, ({ account, env }) =>
    run('/bin/sh', ['-c', 'cd && exec "$0" -I -', name], { signal, env, account, input: DESCRIBE }).then(
      (printed) => Python.parse(JSON.parse(printed)),
      () => (signal.aborted ? Promise.reject(signal.reason) : undefined),
    ),
  )
}

/** The version that the wagon was built for if that is on PATH, as `python3.6` say, and otherwise `python3`. */
export async function pythonFor(needs: WagonNeeds, signal: AbortSignal): Promise<Python> {
  const names = needs.pythons.map(versionOf).filter((version) => /^3\.\d+$/.test(version))
  let fault = 'It needs Python 3, which is not on PATH.'
  for (const name of [...names.map((version) => `python${version}`), 'python3']) {
    const python = await describe(name, signal)
    if (!python) continue
    const misfit = misfitOf(needs, python)
    if (!misfit && python.hasPip) return python
    fault = misfit
      ? `${misfit} Use a wagon that was built for this one, or install the Python 3 that it needs.`
      : `${python.program} cannot make a virtual environment. On Debian: apt install python3-venv`
  }
  throw new PluginError('invalid', fault)
}
