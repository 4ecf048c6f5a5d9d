// Parses one package for parsing.ts, which answers its questions about stored plugins and blueprints.
import { parentPort, workerData } from 'node:worker_threads'
import { readPackage } from '../packages/index.ts'
import { isUsersFault, type ParsingJob, type ThreadMessage } from './parsing.ts'

const { rootDir, mainFile, ...options }: ParsingJob = workerData
const waiting: ((answer: never) => void)[] = []

const tell = (message: ThreadMessage): void => parentPort?.postMessage(message)

const ask = <Answer>(word: (question: number) => ThreadMessage): Promise<Answer> =>
  new Promise((resolve) => tell(word(waiting.push(resolve) - 1)))

parentPort?.on('message', ({ question, answer }: { question: number; answer: never }) => waiting[question]?.(answer))

try {
  const read = await readPackage(rootDir, mainFile, {
    ...options,
    plugin: (...plugin) => ask((question) => ({ question, plugin })),
    blueprint: (blueprint) => ask((question) => ({ question, blueprint })),
  })
  tell({ read })
} catch (error) {
  if (!isUsersFault(error)) throw error
  tell({ refusal: error.message })
}
