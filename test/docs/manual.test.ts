// What can be said of the manual without running it. test/e2e/docs.test.ts runs its commands.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { programFor } from '../../services/cli/program.ts'
import { SETTINGS } from '../../services/cli/settings.ts'
import { inCheckout } from '../support/cli.ts'
import { blocksOf, PAGES, textOf } from '../support/docs.ts'

const withoutCode = (page: string) => textOf(page).replaceAll(/^```.*?^```/gms, '')

t.test('what is generated is current', async (t) => {
  const outdated = execFileSync(process.execPath, ['scripts/generate/index.js', '--check'], { cwd: inCheckout('') })
  t.equal(outdated.toString(), '', 'after a change, run `npm run generate`')
})

t.test('every link leads somewhere, and every page is led to', async (t) => {
  const anchorsOf = (page: string) =>
    [...withoutCode(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const links = PAGES.flatMap((page) =>
    [...withoutCode(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  )
  t.ok(links.length > 100)
  t.strictSame(
    links.filter(
      ({ target, anchor }) => !existsSync(inCheckout(target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
    [],
  )
  const listed = links.filter(({ page }) => page === 'README.md').map(({ target }) => target)
  t.strictSame(
    PAGES.filter((page) => !listed.includes(page)),
    ['README.md'],
  )
})

t.test('every setting that is named exists', async (t) => {
  const named = new Set(PAGES.flatMap((page) => textOf(page).match(/\bSLIPWAY_[A-Z_]+/g) ?? []))
  t.strictSame(
    [...named].filter((name) => !(name in SETTINGS)),
    ['SLIPWAY_DATABSE_URL'],
    'but for the example of a misspelt one',
  )
})

function commandsIn(line: string): string[][] {
  const words = line.replace(/ +#.*/, '').match(/'[^']*'|"[^"]*"|\S+/g) ?? []
  return words.flatMap((word, at) => {
    if (word !== 'slipway' || (at > 0 && !/^(\||&&|--|\w+=.*)$/.test(words[at - 1]))) return []
    const rest = words.slice(at + 1)
    const end = rest.findIndex((one) => /^[|&<>[]/.test(one))
    return [rest.slice(0, end < 0 ? undefined : end).map((one) => one.replace(/^(['"])(.*)\1$/, '$2'))]
  })
}

/** The code of the usage error, if there is one. */
async function faultOf(words: string[]) {
  const program = await programFor(words, async () => {})
  const silence = (command) => [
    command.configureOutput({ writeOut() {}, writeErr() {} }),
    ...command.commands.map(silence),
  ]
  silence(program)
  return program.parseAsync(words, { from: 'user' }).then(
    () => undefined,
    ({ code, exitCode }) => (exitCode === 0 ? undefined : code),
  )
}

t.test('every command in a block, and every example of the help, is one that slipway takes', async (t) => {
  const examples = textOf('docs/reference/commands.md').match(/(?<=^ {4})slipway .*/gm)
  const commands = [...PAGES.flatMap(blocksOf).flat(), ...examples].flatMap(commandsIn)
  t.ok(commands.length > 150)
  for (const words of commands) t.equal(await faultOf(words), undefined, words.join(' '))
  t.equal(await faultOf(['install', 'x', '--blueprint-file', 'y']), 'commander.unknownOption')
})

t.test('a command in a sentence may leave its arguments out, and no more', async (t) => {
  const shortened = [undefined, 'commander.missingArgument', 'commander.missingMandatoryOptionValue', 'commander.help']
  const spans = PAGES.filter((page) => !page.includes('/reference/')).flatMap(
    (page) => withoutCode(page).match(/(?<=`)slipway [^`]*(?=`)/g) ?? [],
  )
  for (const words of spans.flatMap(commandsIn)) t.ok(shortened.includes(await faultOf(words)), words.join(' '))
})
