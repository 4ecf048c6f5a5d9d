import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { Size } from '../catalog.ts'
import { control, controllerFolder } from '../host/cgroup.ts'
import type { Cgroup } from '../host/cgroup-layout.ts'
import { ifPresent } from '../host/files.ts'

/** What a kubelet insists on. */
export const V2_CONTROLLERS = ['cpu', 'cpuset', 'memory', 'pids']

const PIDS_PER_GIB = 2048

/** Processors are a weight, not a cap: version 1 would refuse every pod whose own cap is above the machine's. */
export async function applyLimits(cgroup: Cgroup, { cpus, memoryMiB }: Size): Promise<void> {
  const set = (file: string, value: string | number): Promise<void> =>
    control(controllerFolder(cgroup, file.slice(0, file.indexOf('.'))), file, value)

  if (cgroup.version === 2) {
    for (const parent of [dirname(cgroup.path), cgroup.path]) {
      await control(parent, 'cgroup.subtree_control', V2_CONTROLLERS.map((controller) => `+${controller}`).join(' '))
    }
    await mkdir(controllerFolder(cgroup, 'memory'))
    await control(cgroup.path, 'cpu.weight', cpus * 100)
    await set('memory.max', `${memoryMiB}M`)
    await ifPresent(set('memory.swap.max', 0))
  } else {
    await set('cpu.shares', cpus * 1024)
    await set('memory.limit_in_bytes', `${memoryMiB}M`)
    await ifPresent(set('memory.memsw.limit_in_bytes', `${memoryMiB}M`))
  }
  await set('pids.max', (memoryMiB / 1024) * PIDS_PER_GIB)
}
