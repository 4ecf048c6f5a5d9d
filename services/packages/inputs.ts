import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import { BlueprintError, isMapping, keepStrings, parseYaml } from '../dsl/index.ts'
import { PackageError } from './errors.ts'
import { readText } from './files.ts'

const INPUT_FILE = /\.(?:ya?ml|json)$/i
const NAME_AND_EQUALS = String.raw`\s*[\p{L}\p{N}_][\p{L}\p{N}_.-]*\s*=`
const STARTS_WITH_PAIR = new RegExp(`^${NAME_AND_EQUALS}`, 'u')
/** A semicolon belongs to the value unless another pair follows it, or nothing does. */
const BETWEEN_PAIRS = new RegExp(`;(?=${NAME_AND_EQUALS}|\\s*$)`, 'u')

/**
 * Reads the arguments of `-i` or `-p`; a later value replaces an earlier one. The values of `name=value` stay text,
 * for the planner to convert by declared type. Messages never quote an argument or a line: it may hold a secret.
 */
export async function readInputs(args: string[]): Promise<JsonObject> {
  let inputs: JsonObject = {}
  for (const [index, arg] of args.entries()) {
    inputs = { ...inputs, ...(await readArgument(arg, `input argument ${index + 1}`)) }
  }
  return inputs
}

async function readArgument(arg: string, name: string): Promise<JsonObject> {
  const stats = await stat(arg).catch(() => undefined)
  if (stats) return stats.isDirectory() ? readFolder(arg) : readInputFile(arg)
  if (STARTS_WITH_PAIR.test(arg)) return readPairs(arg)
  if (/^\s*(?:\{|$)|:\s/.test(arg)) return readMapping(arg, name)
  if (INPUT_FILE.test(arg) || /^\.{0,2}\//.test(arg)) throw new PackageError(`there is no input file or folder ${arg}`)
  throw new PackageError(`${name} is not a file, a folder, name=value, or a YAML or JSON mapping`)
}

async function readFolder(folder: string): Promise<JsonObject> {
  const names = (await readdir(folder)).filter((name) => INPUT_FILE.test(name) && !name.startsWith('.')).sort()
  if (names.length === 0) throw new PackageError(`the input folder ${folder} has no .yaml, .yml or .json file`)
  return readInputs(names.map((name) => join(folder, name)))
}

async function readInputFile(file: string): Promise<JsonObject> {
  const text = await readText(file).catch((error: Error) => {
    throw new PackageError(`cannot read the input file ${file}: ${error.message}`)
  })
  return readMapping(text, file)
}

function readPairs(text: string): JsonObject {
  const pairs = text.split(BETWEEN_PAIRS).filter((pair) => pair.trim() !== '')
  return Object.fromEntries(
    pairs.map((pair) => {
      const equals = pair.indexOf('=')
      return [pair.slice(0, equals).trim(), pair.slice(equals + 1).trim()]
    }),
  )
}

function readMapping(text: string, name: string): JsonObject {
  const value = parse(text, name) ?? {}
  if (!isMapping(value)) throw new PackageError(`${name} must be a mapping, with lines such as "name: value"`)
  return keepStrings(value)
}

function parse(text: string, name: string): Json {
  try {
    return parseYaml({ name, text })
  } catch (error) {
    const problem = error instanceof BlueprintError ? error.problems[0] : undefined
    if (!problem) throw error
    // A password that starts with * or ! is taken for an alias or a tag, which the message would name.
    const start = problem.location?.text.charAt(problem.location.column - 1)
    const quotable = problem.code === 'syntax' && (start === '*' || start === '!' || start === '')
    const reason = quotable
      ? 'this is not valid YAML; put quotes around a value that starts with * or !'
      : [problem.message, problem.hint].filter(Boolean).join('; ')
    throw new PackageError(`${name}:${problem.location?.line}:${problem.location?.column}: ${reason}`)
  }
}
