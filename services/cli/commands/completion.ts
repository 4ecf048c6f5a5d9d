import { CliError, flag, type Spec } from '../spec.ts'

/** The commands, or else the flags, that may follow these words. */
export type Candidates = (words: string[], wantsFlag: boolean) => Promise<string[]>

// Each script asks the program itself what may come next, so none goes out of date.
const SCRIPTS: Record<string, string> = {
  bash: `_slipway() {
  COMPREPLY=($(compgen -W "$("$1" completion bash --after "\${COMP_WORDS[*]:1:COMP_CWORD-1}" --word="$2")" -- "$2"))
}
complete -o default -F _slipway slipway`,
  zsh: `_slipway() {
  compadd -- \${(f)"$($words[1] completion zsh --after "\${words[2,CURRENT-1]}" --word="$PREFIX")"} || _files
}
compdef _slipway slipway`,
  fish: `complete -c slipway -a '(slipway completion fish --after=(string join " " -- "" (commandline -opc)[2..]) --word=(commandline -ct))'`,
}

export const completion = (candidatesAfter: Candidates): Spec<{ shell: string; after?: string; word?: string }> => ({
  usage: '<shell>',
  flags: [flag('--after <words>', '', { hidden: true }), flag('--word <start>', '', { hidden: true })],
  examples: [
    'completion bash > /etc/bash_completion.d/slipway',
    'completion fish > ~/.config/fish/completions/slipway.fish',
  ],
  async run({ shell, after, word = '' }, { out }) {
    const script = Object.hasOwn(SCRIPTS, shell) ? SCRIPTS[shell] : undefined
    if (!script) throw new CliError(`There is completion for ${Object.keys(SCRIPTS).join(', ')}.`, 2)
    if (after === undefined) return out.result({ script }, script)
    const candidates = await candidatesAfter(after.split(' ').filter(Boolean), word.startsWith('-'))
    out.result(candidates, candidates.join('\n'))
  },
})
