import { Command, CommanderError, InvalidArgumentError, Option } from 'commander'
import { VERSION } from '../../plugins/sdk/release.ts'
import { CATALOGUE, type Entry, resolveName } from './catalogue.ts'
import type { CommonFlags } from './session.ts'
import type { Flag, Spec } from './spec.ts'

export const COMMON_FLAGS: Flag[] = [
  { flags: '--json', help: 'Print JSON' },
  { flags: '-t, --tenant-name <name>', help: 'Act in this tenant' },
  { flags: '-q, --quiet', help: 'Print only results and errors' },
  { flags: '-v, --verbose', help: 'Print debug logs, and the stack of an error' },
  { flags: '--format <format>', help: '', choices: ['plain', 'json'], hidden: true },
]

const EXAMPLES = [
  'install slipway:hello -i name=you',
  'install slipway:kubernetes -n local.yaml -b kube',
  'install --help',
]

function optionOf({ flags, help, repeats, required, whole, choices, hidden }: Flag): Option {
  const option = new Option(flags, help).makeOptionMandatory(required ?? false).hideHelp(hidden ?? false)
  if (repeats) return option.argParser((value, earlier: string[]) => [...earlier, value]).default([], 'none')
  if (!whole) return choices ? option.choices(choices) : option
  return option.argParser((value) => {
    if (/^\d{1,9}$/.test(value)) return Number(value)
    throw new InvalidArgumentError('Expected a whole number.')
  })
}

function addFlags(command: Command, own: Flag[]): void {
  const taken = new Set(own.flatMap(({ flags }) => flags.split(/[ ,]+/)))
  const common = COMMON_FLAGS.filter(
    ({ flags }) => !flags.split(/[ ,]+/).some((name) => name.startsWith('-') && taken.has(name)),
  )
  for (const flag of [...own, ...common]) command.addOption(optionOf(flag))
}

const examplesOf = (examples: string[]): string =>
  `\nExamples:\n${examples.map((line) => `  slipway ${line}`).join('\n')}`

const camel = (name: string): string => name.replaceAll(/-(\w)/g, (_, letter: string) => letter.toUpperCase())

type Perform = (spec: Spec, given: CommonFlags) => Promise<void>

function define(command: Command, spec: Spec, perform: Perform): void {
  for (const argument of spec.usage.match(/[<[]\S+/g) ?? []) command.argument(argument)
  addFlags(command, spec.flags ?? [])
  command.addHelpText('after', examplesOf(spec.examples)).action(() => {
    const named = command.registeredArguments.map((argument, at) => [camel(argument.name()), command.processedArgs[at]])
    return perform(spec, { ...command.optsWithGlobals(), ...Object.fromEntries(named) })
  })
}

async function load(command: Command, entry: Entry, perform: Perform): Promise<void> {
  const loaded = await entry.load()
  if ('command' in loaded) return define(command, loaded.command, perform)
  for (const spec of loaded.commands) {
    define(command.command(spec.usage.replace(/ .*/, '')).description(spec.summary ?? ''), spec, perform)
  }
  command.addHelpText('after', examplesOf(loaded.commands.flatMap((spec) => spec.examples.slice(0, 1))))
}

async function candidatesAfter(words: string[], wantsFlag: boolean): Promise<string[]> {
  let command = await programFor(words, async () => {})
  for (const word of words) command = command.commands.find((inner) => inner.name() === word) ?? command
  const help = command.createHelp()
  return wantsFlag
    ? help.visibleOptions(command).flatMap((option) => option.long ?? [])
    : help.visibleCommands(command).map((inner) => inner.name())
}

export const COMPLETION: Entry = {
  name: 'completion',
  summary: "Print a shell's completion script",
  load: async () => ({ command: (await import('./commands/completion.ts')).completion(candidatesAfter) }),
}

/** Builds the commands that `words` lead to, and writes out any that they abbreviate. */
export async function programFor(words: string[], perform: Perform): Promise<Command> {
  const program = new Command('slipway')
    .description('Builds Kubernetes clusters, and all they need, from blueprints.')
    .version(VERSION, '--version')
    .enablePositionalOptions()
    .commandsGroup('Shell:')
    .helpCommand(true)
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText('after', examplesOf(EXAMPLES))
    .exitOverride()
  addFlags(program, [])

  const headings = { ...CATALOGUE, 'Shell:': [COMPLETION] }
  const entries = Object.values(headings).flat()
  const at = words.findIndex(
    (word, index) => !/^(-|help$)/.test(word) && !/^(-t|--tenant-name|--format)$/.test(words[index - 1] ?? ''),
  )
  const chosen = resolveName(
    words[at],
    entries.map(({ name }) => name),
  )
  for (const [heading, group] of Object.entries(headings)) {
    for (const entry of group) {
      const command = program.command(entry.name).description(entry.summary).helpGroup(heading)
      if (entry.name !== chosen) continue
      await load(command, entry, perform)
      words[at] = chosen
      const inner = resolveName(
        words[at + 1],
        command.commands.map((sub) => sub.name()),
      )
      if (inner) words[at + 1] = inner
    }
  }
  return program
}

/** Returns the exit code. */
export async function run(words: string[]): Promise<number> {
  let exitCode = 0
  const program = await programFor(words, async (spec, given) => {
    exitCode = await (await import('./session.ts')).perform(spec, given)
  })
  try {
    await program.parseAsync(words, { from: 'user' })
    return exitCode
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error
    if (error.exitCode === 0) return 0
    // With --detailed-exitcode, 2 means that there are changes.
    return words.includes('--detailed-exitcode') ? 1 : 2
  }
}
