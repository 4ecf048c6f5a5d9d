import { CATALOGUE } from '../../dist/services/cli/catalogue.js'
import { COMMON_FLAGS, COMPLETION } from '../../dist/services/cli/program.js'
import { code, page, prose, table } from './markdown.js'

function flagsOf(flags = []) {
  const rows = flags
    .filter(({ hidden }) => !hidden)
    .map(({ flags, help, required, repeats, choices }) => {
      const traits = [required && 'Required', repeats && 'Repeats', choices && `One of ${choices.map(code).join(', ')}`]
      return [code(flags), [prose(help), ...traits].filter(Boolean).join('. ')]
    })
  return rows.length > 0 && table(['Flag', 'Meaning'], rows)
}

const about = ({ summary, flags, examples }) => [
  summary && `${prose(summary)}.`,
  flagsOf(flags),
  examples.map((line) => `    slipway ${line}`).join('\n'),
]

async function sectionOf({ name, summary, load }) {
  const { command, commands = [] } = await load()
  return [
    `## ${name}`,
    command?.usage && code(`slipway ${name} ${command.usage}`),
    command ? about({ ...command, summary }) : `${summary}.`,
    commands.map((spec) => [`### ${code(`${name} ${spec.usage}`)}`, about(spec)]),
  ]
}

export async function commandsPage() {
  const entries = [...Object.values(CATALOGUE).flat(), COMPLETION]
  return page(
    'Commands',
    'services/cli',
    '[The command line](../cli.md) says how they are used.',
    table(
      ['Command', 'Purpose'],
      entries.map(({ name, summary }) => [`[${code(name)}](#${name})`, summary]),
    ),
    'Every command also takes these, unless it has a flag of the same name:',
    flagsOf(COMMON_FLAGS),
    await Promise.all(entries.map(sectionOf)),
  )
}
