// Wagons, built as the `wagon` tool builds them: an archive of a package.json and wheels.
import { execFileSync } from 'node:child_process'
import { tarGz } from './archives.ts'

const ZIP = `import io, json, sys, zipfile
packed = io.BytesIO()
with zipfile.ZipFile(packed, "w") as wheel:
    for name, text in json.load(sys.stdin).items(): wheel.writestr(name, text)
sys.stdout.buffer.write(packed.getvalue())`

export function wheelOf(name: string, version: string, files: Record<string, string>, tag = 'py3-none-any') {
  const info = `${name}-${version}.dist-info`
  const all = {
    ...files,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\nRequires-Dist: cloudify-common\n`,
    [`${info}/WHEEL`]: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${tag}\n`,
    [`${info}/RECORD`]: '',
  }
  const content = execFileSync('python3', ['-c', ZIP], { input: JSON.stringify(all) })
  return { name: `${name}-${version}-${tag}.whl`, content }
}

export function wagonOf(
  package_name: string,
  package_version: string,
  wheels: ReturnType<typeof wheelOf>[],
  more = {},
) {
  const manifest = {
    package_name,
    package_version,
    supported_python_versions: ['py3'],
    wheels: wheels.map(({ name }) => name),
    ...more,
  }
  return tarGz(
    { name: 'wagon/package.json', content: JSON.stringify(manifest) },
    ...wheels.map(({ name, content }) => ({ name: `wagon/wheels/${name}`, content })),
  )
}
