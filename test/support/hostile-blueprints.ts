// Blueprints that are past a limit, each with words of the refusal that it must get.
import { planOf, to, VERSION } from './blueprints.ts'

const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join('\n')

/** Forty inputs, each made of the one before it twice. */
function doubling(pair: (half: string) => string): string {
  const inputs = lines(40, (at) => `  i${at + 1}: { default: ${pair(`{ get_input: i${at} }`)} }`)
  return `inputs:\n  i0: { default: text }\n${inputs}\noutputs: { o: { value: { get_input: i40 } } }`
}

const ROOTS = 'imports: [cloudify/types/types.yaml]\nnode_templates:'
const root = (count: number, relationships = '') =>
  `{ type: cloudify.nodes.Root, instances: { deploy: ${count} }, relationships: [${relationships}] }`

export const submit = (text: string) => planOf(VERSION + text)

export const HOSTILE_BLUEPRINTS: Record<string, { text: () => string; refusal: string }> = {
  'an alias bomb': {
    text: () => `dsl_definitions:\n- &a0 [x]\n${lines(30, (at) => `- &a${at + 1} [${`*a${at}, `.repeat(9)}]`)}`,
    refusal: "alias 'a6' expands the file past the limit of 64 MB",
  },
  'aliases that nest without end': {
    text: () => `dsl_definitions:\n- &a0 [x]\n${lines(200, (at) => `- &a${at + 1} [*a${at}]`)}`,
    refusal: "alias 'a97' nests deeper than the limit of 100 levels",
  },
  'brackets that nest without end': {
    text: () => `metadata: ${'['.repeat(500_000)}`,
    refusal: 'nested deeper than the limit of 100 levels',
  },
  'a file of 17 MB': { text: () => `#${'-'.repeat(17 * 2 ** 20)}`, refusal: 'larger than the limit of 16 MB' },
  'five million items': {
    text: () => `metadata: { a: [${'{},'.repeat(5_000_000)}] }`,
    refusal: 'more than the limit of 1000000 lines, list items and brackets',
  },
  'a long name': { text: () => `inputs: { ${'n'.repeat(257)}: {} }`, refusal: 'the limit of 256 characters' },
  'a line of types without end': {
    text: () => `node_types:\n  T0: {}\n${lines(200, (at) => `  T${at + 1}: { derived_from: T${at} }`)}`,
    refusal: "node type 'T100' is past the limit of 100 ancestors",
  },
  'data types that double': {
    text: () => {
      const types = lines(40, (at) => `  D${at + 1}: { properties: { a: { type: D${at} }, b: { type: D${at} } } }`)
      return `data_types:\n  D0: { properties: { a: { default: 1 } } }\n${types}`
    },
    refusal: 'expands past the limit of 64 MB',
  },
  'texts that double': {
    text: () => doubling((half) => `{ concat: [${half}, ${half}] }`),
    refusal: "a call of concat in output 'o' expands past the limit of 64 MB",
  },
  'lists that double': {
    text: () => doubling((half) => `[${half}, ${half}]`),
    refusal: 'the plan expands past the limit of 64 MB',
  },
  'a pattern that backtracks': {
    text: () => `inputs: { n: { default: ${'a'.repeat(60)}!, constraints: [{ pattern: '(a+)+$' }] } }`,
    refusal: "the pattern '(a+)+$' takes matching past the limit of 500 ms",
  },
  'a billion instances': {
    text: () => `${ROOTS} { web: ${root(1e9)} }`,
    refusal: "'web' takes the deployment past the limit of 200000 instances",
  },
  'a hundred million relationships': {
    text: () => `${ROOTS} { db: ${root(10_000)}, web: ${root(10_000, to('depends_on', 'db'))} }`,
    refusal: "'web' takes the deployment past the limit of 2000000 relationships",
  },
  'a thousand errors': { text: () => lines(1000, (at) => `key${at}: 1`), refusal: 'stopped early' },
  'one error that ten thousand nodes share': {
    text: () =>
      `dsl_definitions: [&n { typ: T }]\noutputs:\n${lines(10_000, (at) => `  o${at}: { value: 1, <<: *n }`)}`,
    refusal: 'stopped early',
  },
}
