/** Slipway's public names. */
export const DRIVER = 'csi.slipway.io'
export const BALANCER_CLASS = 'slipway.io/lb'
export const POOL_LABEL = 'slipway.io/pool'

/** Marks a Node as a pool's, and holds it until its machine is gone. */
export const MACHINE_FINALIZER = 'slipway.io/machine'
/** Holds a claim while its disk has no PersistentVolume to account for it. */
export const PROVISIONING_FINALIZER = 'slipway.io/provisioning'
/** The finalizers of the upstream controllers whose work the provider does. */
export const BALANCER_FINALIZER = 'service.kubernetes.io/load-balancer-cleanup'
export const DISK_FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer'
export const ATTACHER_FINALIZER = 'external-attacher/csi-slipway-io'

export const HOSTNAME_LABEL = 'kubernetes.io/hostname'
export const ZONE_LABEL = 'topology.kubernetes.io/zone'

export const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized'
export const SHUTDOWN_TAINT = 'node.cloudprovider.kubernetes.io/shutdown'
export const NOT_READY_TAINT = 'node.kubernetes.io/not-ready'
/** Cluster Autoscaler's, which kube-proxy and other tools know. Its value is when the removal began, in Unix seconds. */
export const LEAVING_TAINT = 'ToBeDeletedByClusterAutoscaler'
