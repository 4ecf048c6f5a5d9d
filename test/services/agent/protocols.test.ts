// Our protocol files name their messages as they like, so they are held to the published ones field by field.
import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import protobuf from 'protobufjs'
import t from 'tap'

const PUBLISHED = fileURLToPath(new URL('../../../../../shared/contracts/proto', import.meta.url))

function parse(text: string) {
  const root = new protobuf.Root()
  for (const file of ['timestamp', 'wrappers'])
    root.addJSON(protobuf.common.get(`google/protobuf/${file}.proto`).nested)
  return protobuf.parse(text.replace(/^extend [^}]*}/gm, ''), root, { keepCase: true }).root
}

function servicesIn(namespace) {
  return namespace.nestedArray.flatMap((inner) =>
    inner instanceof protobuf.Service ? inner : inner.nestedArray ? servicesIn(inner) : [],
  )
}

const layoutOf = (field) => {
  const kind = field.resolvedType ? field.resolvedType.constructor.name : field.type
  return `${field.repeated ? 'repeated ' : ''}${field.map ? `${field.keyType} to ` : ''}${kind} = ${field.id}`
}

function differences(ours, theirs, at: string): string[] {
  if (ours instanceof protobuf.Enum) {
    return Object.keys(ours.values).flatMap((name) =>
      ours.values[name] === theirs.values[name] ? [] : `${at}.${name}`,
    )
  }
  return ours.fieldsArray.flatMap((field) => {
    const [own, other] = [field.resolve(), theirs.fields[field.name]?.resolve()]
    if (!other || layoutOf(own) !== layoutOf(other)) return `${at}.${field.name}`
    return own.resolvedType ? differences(own.resolvedType, other.resolvedType, `${at}.${field.name}`) : []
  })
}

function compare(ours: string, published: string): string[] {
  const theirs = parse(published)
  return servicesIn(parse(ours)).flatMap((service) =>
    service.methodsArray.flatMap((call) => {
      const [own, other] = [call.resolve(), theirs.lookupService(service.fullName).methods[call.name]?.resolve()]
      if (!other) return call.name
      return ['resolvedRequestType', 'resolvedResponseType'].flatMap((side) =>
        differences(own[side], other[side], call.name),
      )
    }),
  )
}

const read = (file: string) => readFileSync(new URL(`../../../services/agent/${file}`, import.meta.url), 'utf8')

await t.test('the comparison finds a wrong number, type, constant and call', async (t) => {
  const ours = read('csi.proto')
  const wrong = ours
    .replace('readonly = 6', 'readonly = 7')
    .replace('int64 max_volumes', 'string max_volumes')
    .replace('INODES = 2', 'INODES = 3')
    .replace('rpc Probe', 'rpc Prod')
  t.strictSame(compare(wrong, ours), [
    'Prod',
    'NodeGetInfo.max_volumes_per_node',
    'NodePublishVolume.readonly',
    'NodeGetVolumeStats.usage.unit.INODES',
  ])
})

const skip = !existsSync(PUBLISHED) && `the published protocols are not in ${PUBLISHED}`
for (const [ours, published] of Object.entries({
  'csi.proto': 'csi.proto',
  'registration.proto': 'pluginregistration.proto',
})) {
  await t.test(`${ours} agrees with the published ${published}`, { skip }, async (t) => {
    t.strictSame(compare(read(ours), readFileSync(`${PUBLISHED}/${published}`, 'utf8')), [])
  })
}
