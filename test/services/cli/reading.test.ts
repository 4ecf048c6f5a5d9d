// What users type: files of secrets, labels and rules.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parseLabels, parseRule } from '../../../services/cli/labels.ts'
import { parseSecrets } from '../../../services/cli/secrets-file.ts'
import { decrypt, encrypt } from '../../../services/cli/secrets-cipher.ts'
import { outline, table } from '../../../services/cli/terminal/output.ts'

const valuesOf = (text: string) => Object.fromEntries(parseSecrets(text, 'file').map(({ key, value }) => [key, value]))

t.test('a value is the rest of its line as it stands', async (t) => {
  const text =
    '# a comment\n\n a = p#ss=word== \nexport b=007\nc=" spaced "\nd="-----BEGIN\n# not a comment\nEND-----"\ne=\n'
  const values = { a: 'p#ss=word==', b: '007', c: ' spaced ', d: '-----BEGIN\n# not a comment\nEND-----', e: '' }
  t.same(valuesOf(text), values)
  t.same(valuesOf(text.replaceAll('\n', '\r\n')), values)
  t.same(valuesOf('{"a": ["b"]}'), { a: ['b'] })
  const example = readFileSync(new URL('../../../../secrets.example', import.meta.url), 'utf8')
  t.has(valuesOf(example), { aws_access_key_id: '', azure_client_secret: '', cfy_user: '' })
  t.strictSame(Object.values(valuesOf(example)).filter(Boolean), [], 'the example has no value')
})

t.test('a fault is told by its line, and nothing of a value is quoted', async (t) => {
  const cases = {
    'a=1\nb: hunter2': /^file:2: expected name=value/,
    'a=hunter2 # mine': /a comment needs a line of its own/,
    'a=1\na=hunter2': /a is given twice/,
    'a="hunter2\nb=1': /^file:1: .*never closed/,
    'a="hunter2" # mine': /after its closing quote/,
    '{"a": hunter2}': /not JSON/,
  }
  for (const [text, message] of Object.entries(cases)) {
    const error = t.throws(() => parseSecrets(text, 'file'), message)
    t.notMatch(error.message, 'hunter2')
  }
})

t.test('an encrypted value does not open under another name', async (t) => {
  const [sealed] = encrypt([{ key: 'a', value: 'x' }], 'passphrase')
  t.throws(() => decrypt([{ ...sealed, key: 'b' }], 'passphrase'), /does not open b/)
})

t.test('labels and rules are read as cfy writes them', async (t) => {
  t.same(parseLabels('env:dev, url:http://a\\,b'), [{ env: 'dev' }, { url: 'http://a,b' }])
  t.throws(() => parseLabels('env'), /key:value/)
  t.match(parseRule('env!=[a, b]', 'label'), { key: 'env', operator: 'not_any_of', values: ['a', 'b'] })
  t.same(parseRule('env IS NOT NULL', 'label'), { type: 'label', key: 'env', operator: 'is_not_null', values: [] })
  t.throws(() => parseRule('env', 'label'), /needs a name, then one of/)
})

t.test("users' text reaches a terminal as text", async (t) => {
  t.equal(table([{ id: 'a\x1b[2J\nb' }], ['id']), 'ID\na\uFFFD[2J b')
  t.equal(outline({ a: { b: 'one\ntwo' }, c: [1] }), 'a:\n  b: one\n    two\nc: [1]')
})
