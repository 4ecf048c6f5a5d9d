#!/usr/bin/env node
import { run } from './program.ts'

// `slipway events list | head` has seen all that it wants.
process.stdout.on('error', () => process.exit(1))

process.exitCode = await run(process.argv.slice(2))
