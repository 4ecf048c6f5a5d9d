import t from 'tap'
import { parseYaml } from '../../../services/dsl/index.ts'
import { blueprintOf, HEAD, parse, problemsOf, refusalOf } from '../../support/blueprints.ts'

const read = (text) => parseYaml({ name: 'file.yaml', text })

t.test('scalars are those of YAML 1.1, as Cloudify reads it', async (t) => {
  const scalars = [
    ['yes', true],
    ['Off', false],
    ['y', 'y'],
    ['oN', 'oN'],
    ['~', null],
    ['', null],
    ['0755', 493],
    ['089', '089'],
    ['0o17', '0o17'],
    ['0x_1F', 31],
    ['-0b101', -5],
    ['1_000', 1000],
    ['22:22', 1342],
    ['80:80', '80:80'],
    ['1:30.5', 90.5],
    ['1e3', '1e3'],
    ['1.0e3', '1.0e3'],
    ['1.5e+1', { $float: '15.0' }],
    ['.', '.'],
    ['-.inf', { $float: '-inf' }],
    ['12345678901234567890', { $int: '12345678901234567890' }],
    ['2012-10-17', { $timestamp: '2012-10-17' }],
    ['2001-2-3 4:05:06.10 -5', { $timestamp: '2001-02-03T04:05:06.100000-05:00' }],
    ['"yes"', 'yes'],
    ['!!str 12', '12'],
    ['!!int "12"', 12],
    ['Größe 大きさ 🚢', 'Größe 大きさ 🚢'],
  ] as const
  for (const [text, value] of scalars) t.strictSame(read(`key: ${text}`), { key: value }, `'${text}'`)
})

t.test('a key that is not a string becomes its text', async (t) => {
  t.strictSame(read('{ 80: a, on: b, ~: c, n: d }'), { 80: 'a', true: 'b', null: 'c', n: 'd' })
})

t.test('own keys win over merged ones, and the first merged mapping over the next', async (t) => {
  const { merged } = read('a: &a { x: 1, y: 1 }\nb: &b { y: 2, z: 2 }\nmerged: { x: 0, <<: [*a, *b] }')
  t.strictSame(merged, { x: 0, y: 1, z: 2 })
})

t.test('brackets and quotes may go on at any indentation', async (t) => {
  const text = 'a:\n  b: [one, # not ] this\ntwo, it\'s]\n  c: "x\ny\n\nz"\n  d: |\n    [open\n'
  t.strictSame(read(text), { a: { b: ['one', 'two', "it's"], c: 'x y\nz', d: '[open\n' } })
})

t.test('a block that ends the file has a last line break only if the file has', async (t) => {
  t.strictSame(read('a: |\n  x\n  y'), { a: 'x\ny' })
  t.strictSame(read('a: >\n  x\n  y'), { a: 'x y' })
  t.strictSame(read('a: |\n  x\n'), { a: 'x\n' })
  t.strictSame(read('a: |\n  x\n  '), { a: 'x\n' })
})

t.test('CRLF, a BOM and empty lines change nothing', async (t) => {
  const text = `${HEAD}outputs:\n  o:\n    value:\n      - |\n        x\n        y\n      - [a,\nb]\n`
  const expected = await blueprintOf(text)
  t.strictSame(expected.outputs.o.value, ['x\ny\n', ['a', 'b']])
  t.strictSame(await blueprintOf(`\uFEFF\n\n${text}\n\n`.replaceAll('\n', '\r\n')), expected)
})

t.test('a repeated key is a warning, and its last value wins', async (t) => {
  const { blueprint, warnings } = await parse(`${HEAD}outputs:\n  o: { value: 1 }\n  o: { value: 2 }`)
  t.equal(blueprint.outputs.o.value, 2)
  t.match(warnings, [{ code: 'duplicate-key', location: { line: 5, column: 3 } }])
})

t.test('a fault in the YAML says what it is', async (t) => {
  const faults = [
    ['a:\n  b: [1, 2\nc: 3', /^file.yaml:2:6: error: this \[ is never closed/],
    ['a: "text\nb: 1', /^file.yaml:1:4: error: this " is never closed/],
    ['a:\n\tb: 1', /^file.yaml:2:.*indent with spaces, not tabs/s],
    ['a: note: this', /^file.yaml:1:.*put quotes around a value that has ': '/s],
    ['a: 1\nb:\u00A02\nc: 3', /no-break space/],
    ['```yaml\na: 1\n```', /remove the Markdown fence/],
    ['a: &first 1\nb: *frist', /^file.yaml:2:4:.*'frist'.*did you mean 'first'/s],
    ['a: &a [*a]', /no finished value before this one has the anchor 'a'/],
    ['a: {{ name }}', /quote a value that starts with {{/],
    ['a: !Ref b', /cannot be read as !Ref/],
    ['a: 1\n---\nb: 2', /^file.yaml:3:1: error: a second YAML document/],
    ['<<: 1', /'<<' takes a mapping/],
    ['__proto__: 1', /'__proto__' cannot be a key/],
    ['a\0:\0', /save the file as UTF-8, not UTF-16/],
  ]
  for (const [text, message] of faults) t.match((await refusalOf(() => read(text))).message, message)
})

t.test('a million tags on one value are an error, not a stack overflow', async (t) => {
  t.match(await problemsOf(() => read(`a: ${'!a '.repeat(3_000_000)}\n]`)), [/invalid YAML/])
})
