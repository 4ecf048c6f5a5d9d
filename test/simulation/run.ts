// node run.js FIRST [LAST [MUTANT]]: simulates those seeds, and stops at the first that fails, with its history.
import { register } from 'node:module'

const [first, last = first, mutant] = process.argv.slice(2)
if (mutant) register('./mutants.js', import.meta.url, { data: mutant })
const { simulate } = await import('./story.ts')

try {
  for (let seed = Number(first); seed <= Number(last); seed++) await simulate(seed)
} catch (error) {
  console.error([...error.history, error.message].join('\n'))
  process.exitCode = 1
}
