import { GIB } from '../../kit/volumes.ts'
import { type Iaas, PluginError, type Snapshot } from '../../sdk/index.ts'
import type { Disk } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { identify } from '../ownership.ts'
import { atRest, type Order, Store } from './store.ts'

const describe = (disk: Disk): Snapshot => ({ ...identify(disk), sizeBytes: disk.size * GIB })

/** A snapshot is a clone that is never attached. Cinder's own snapshots keep their volume from being deleted. */
export function snapshots(cloud: Cloud): NonNullable<Iaas['snapshots']> {
  const store = new Store(cloud, 'snapshot')
  return {
    ...store.describedBy(describe),

    async ensure(key, { volume }, signal) {
      const order = async (): Promise<Order> => {
        const source = await atRest(cloud, volume, signal)
        if (!source) throw new PluginError('invalid', `OpenStack has no volume ${volume}.`)
        return { fields: { source_volid: volume, size: source.size } }
      }
      return describe(await store.ensure(key, order, signal))
    },
  }
}
