import { join } from 'node:path'
import t from 'tap'
import { plain } from '../../../services/dsl/index.ts'
import { readInputs } from '../../../services/packages/index.ts'
import { folderOf } from '../../support/archives.ts'

t.test('name=value stays text, and its value may hold = and ;', async (t) => {
  const pairs = [
    ['count=3', { count: '3' }],
    ['token=YQ==', { token: 'YQ==' }],
    ['url=https://example.com/?a=1&b=2', { url: 'https://example.com/?a=1&b=2' }],
    ['a=1; ns--b = two words;', { a: '1', 'ns--b': 'two words' }],
    ['script=cd /; ls', { script: 'cd /; ls' }],
    ['note=a: b', { note: 'a: b' }],
    ['größe=', { größe: '' }],
  ]
  for (const [arg, inputs] of pairs) t.strictSame(await readInputs([arg]), inputs, arg)
})

t.test('files, folders and inline mappings are read in order, and the last value wins', async (t) => {
  const folder = folderOf(t, {
    'all/1.yaml': '\uFEFFa: yaml\r\n\r\nb: yaml\r\nflag: yes\r\n',
    'all/2.JSON': '{\n\t"b": "json",\n\t"c": "json"\n}',
    'all/._2.json': '\0',
    'all/README.md': 'Not inputs.',
    'empty.yaml': '# nothing yet\n',
  })
  const args = [join(folder, 'all'), join(folder, 'empty.yaml'), '{"c": [1], "d": 1}', 'd=pair', 'e: 2']
  t.strictSame(await readInputs(args), { a: 'yaml', b: 'json', c: [1], d: 'pair', e: 2, flag: true })
})

t.test('a quoted string is marked, so that no declared type converts it', async (t) => {
  const inputs = await readInputs(['{ count: "3", name: web }'])
  t.strictSame(inputs, { count: { $string: '3' }, name: 'web' })
  t.equal(plain(inputs).count, '3')
})

t.test('a fault says what and where, and shows no value', async (t) => {
  const folder = folderOf(t, {
    'star.yaml': 'user: me\npassword: *hunter2',
    'bang.yaml': 'password: !hunter2',
    'open.yaml': 'password: "hunter2',
    'tabs.yaml': 'login:\n\tpassword: hunter2',
    'pairs.yaml': 'password=hunter2',
    'wide.yaml': Buffer.from('\uFEFFpassword: hunter2', 'utf16le'),
    'none/README.md': '',
  })
  const faults = {
    'star.yaml': 'star.yaml:2:11: this is not valid YAML; put quotes around a value that starts with * or !',
    'bang.yaml': 'bang.yaml:1:11: this is not valid YAML',
    'open.yaml': 'open.yaml:1:11: this " is never closed',
    'tabs.yaml': 'indent with spaces, not tabs',
    'pairs.yaml': 'must be a mapping, with lines such as "name: value"',
    'wide.yaml': 'it is not UTF-8 text; save it as UTF-8',
    'absent.yaml': 'there is no input file or folder',
    none: 'has no .yaml, .yml or .json file',
  }
  for (const [name, why] of Object.entries(faults)) {
    const { message } = await readInputs([join(folder, name)]).catch((error) => error)
    t.ok(message.includes(why) && !message.includes('hunter2'), why, { reported: message })
  }
  await t.rejects(readInputs(['a=1', 'hunter2']), /^input argument 2 is not a file, a folder, name=value, or a YAML/)
})
