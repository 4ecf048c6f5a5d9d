import type { Plugin } from '../sdk/index.ts'
import { value } from './operations/value.ts'

export const plugin: Plugin = { operations: { 'value.create': value.create } }
