import { open } from 'node:fs/promises'
import { run } from '../run.ts'

const BASE_LIBRARY = /^(linux-vdso|ld-linux[\w-]*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so/

/** Rules out version managers' shims, and builds that share libraries with their distribution. */
export async function standsAlone(path: string, signal: AbortSignal): Promise<boolean> {
  if (!(await isElf(path))) return false
  // ldd fails on a static program.
  const needs = await run('ldd', [path], { signal }).catch(() => '')
  return needs
    .split('\n')
    .filter((line) => line.includes('.so'))
    .every((line) => BASE_LIBRARY.test(line.trim().replace(/^\/lib(64)?\//, '')))
}

async function isElf(path: string): Promise<boolean> {
  const file = await open(path)
  try {
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0)
    return buffer.toString('latin1') === '\x7fELF'
  } finally {
    await file.close()
  }
}
