// The interpreter runs no JavaScript of a template's making. Its `Template` is not used, as that trims blocks.
import { json } from 'node:stream/consumers'
import { Environment, Interpreter, parse, tokenize } from '@huggingface/jinja'

const LONGEST_TEXT = 16_000_000
const CONSTANTS = { true: true, false: false, none: null, True: true, False: false, None: null }

function range(first = 0, second?: number, step = 1): number[] {
  const [from, to] = second === undefined ? [0, first] : [first, second]
  return Array.from({ length: Math.max(0, Math.ceil((to - from) / step)) }, (_, at) => from + at * step)
}

function rendered({ template, variables }: { template: string; variables: object }): object {
  try {
    const environment = new Environment()
    for (const [name, value] of Object.entries({ ...variables, ...CONSTANTS, range })) environment.set(name, value)
    const text = String(new Interpreter(environment).run(parse(tokenize(template.replaceAll('\r\n', '\n')))).value)
    return text.length > LONGEST_TEXT ? { fault: `it gives more than the limit of ${LONGEST_TEXT / 1e6} MB` } : { text }
  } catch (error) {
    return { fault: (error as Error).message }
  }
}

process.stdout.write(JSON.stringify(rendered(Object(await json(process.stdin)))))
