import type { ExecutionRecord, Transact } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import type { Journal } from './journal.ts'

/** What an execution hands down to its stages, and they to their tasks and attempts. */
export type RunSetting = {
  engine: Engine
  execution: ExecutionRecord
  journal: Journal
  /** Under the execution's lease. */
  write: Transact
  /** Nothing new starts once this aborts. */
  halt: AbortSignal
  /** Interrupts the operations. */
  abort: AbortSignal
}
