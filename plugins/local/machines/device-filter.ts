import { fileURLToPath } from 'node:url'
import { type Call, tool } from '../host/call.ts'
import { architecture } from '../host/platform.ts'

/** With no minor number, every device of that major. */
export type Device = { type: 'b' | 'c'; major: number; minor?: number }

type Instruction = { code: number; target?: number; source?: number; offset?: number; value?: number }

const LOADER = fileURLToPath(new URL('attach-filter.pl', import.meta.url))
const BPF_SYSCALL = { amd64: '321', arm64: '280' }

// From linux/bpf.h.
const OP = { loadWord: 0x61, and: 0x57, shiftRight: 0x77, set: 0xb7, skipUnless: 0x55, exit: 0x95 }
const DEVICE_TYPE = { b: 1, c: 2 }
const ACCESS_MKNOD = 1

// Registers.
const [VERDICT, REQUEST, ACCESS, TYPE, MAJOR, MINOR] = [0, 1, 2, 3, 4, 5]

/** Version 2 has no devices controller. A BPF program on the cgroup decides instead; this one replaces the last. */
export async function attachDeviceFilter(cgroupFolder: string, allowed: Device[], call: Call): Promise<void> {
  const program = Buffer.concat(filter(allowed).map(encode))
  await tool(call, ['perl', LOADER, BPF_SYSCALL[architecture()], cgroupFolder], program.toString('hex'))
}

/** Any device node may be made, as container runtimes expect, but only the allowed ones opened. */
function filter(allowed: Device[]): Instruction[] {
  return [
    { code: OP.loadWord, target: ACCESS, source: REQUEST, offset: 0 },
    { code: OP.shiftRight, target: ACCESS, value: 16 },
    { code: OP.loadWord, target: TYPE, source: REQUEST, offset: 0 },
    { code: OP.and, target: TYPE, value: 0xffff },
    { code: OP.loadWord, target: MAJOR, source: REQUEST, offset: 4 },
    { code: OP.loadWord, target: MINOR, source: REQUEST, offset: 8 },
    { code: OP.set, target: VERDICT, value: 1 },
    ...exitIf([{ target: ACCESS, value: ACCESS_MKNOD }]),
    ...allowed.flatMap(({ type, major, minor }) =>
      exitIf([
        { target: TYPE, value: DEVICE_TYPE[type] },
        { target: MAJOR, value: major },
        ...(minor === undefined ? [] : [{ target: MINOR, value: minor }]),
      ]),
    ),
    { code: OP.set, target: VERDICT, value: 0 },
    { code: OP.exit },
  ]
}

function exitIf(matches: { target: number; value: number }[]): Instruction[] {
  const tests = matches.map((match, index) => ({ code: OP.skipUnless, ...match, offset: matches.length - index }))
  return [...tests, { code: OP.exit }]
}

function encode({ code, target = 0, source = 0, offset = 0, value = 0 }: Instruction): Buffer {
  const bytes = Buffer.from([code, (source << 4) | target, 0, 0, 0, 0, 0, 0])
  bytes.writeInt16LE(offset, 2)
  bytes.writeInt32LE(value, 4)
  return bytes
}
