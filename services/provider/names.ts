/** Slipway's public names. */
export const DRIVER = 'csi.slipway.io'
export const BALANCER_CLASS = 'slipway.io/lb'
export const POOL_LABEL = 'slipway.io/pool'
/** The name of a Node's IaaS plugin. */
export const CLOUD_LABEL = 'slipway.io/cloud'
export const CAPACITY_TYPE_LABEL = 'slipway.io/capacity-type'
/** On a Node whose machine has devices, such as GPUs. */
export const ACCELERATOR_LABEL = 'slipway.io/accelerator'
/** On a new Node, while the provider keeps it cordoned. */
export const OPENING_ANNOTATION = 'slipway.io/opening'
/** On a Node that the provider is removing: why. */
export const REMOVAL_ANNOTATION = 'slipway.io/removal'
/** On a Node that an upgrade has made, while the one that it replaces cannot go: why. */
export const HELD_UP_ANNOTATION = 'slipway.io/held-up'
/** A spot machine's agent puts this on its Node, when the cloud gives notice. */
export const RECLAIMED_ANNOTATION = 'slipway.io/reclaimed'
/** On a PersistentVolume whose data is on its node's own disk. */
export const ON_HOST_ANNOTATION = 'slipway.io/on-host'

/** Marks a Node as a pool's, and holds it until its machine is gone. */
export const MACHINE_FINALIZER = 'slipway.io/machine'
/** An earlier release put this on a claim whose disk was provisional. It is only ever taken away. */
export const PROVISIONING_FINALIZER = 'slipway.io/provisioning'
/** Holds a VolumeSnapshot until its content has been dealt with. */
export const SNAPSHOT_FINALIZER = 'slipway.io/snapshot'
/** In an attached cluster, whose own controller may use the usual one. */
export const OWN_BALANCER_FINALIZER = 'slipway.io/load-balancer'
/** The finalizers of the upstream controllers whose work the provider does. */
export const BALANCER_FINALIZER = 'service.kubernetes.io/load-balancer-cleanup'
export const DISK_FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer'
export const ATTACHER_FINALIZER = 'external-attacher/csi-slipway-io'
export const CONTENT_FINALIZER = 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection'

export const HOSTNAME_LABEL = 'kubernetes.io/hostname'
export const ZONE_LABEL = 'topology.kubernetes.io/zone'
export const EXCLUSION_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers'
/** As that label's value, it says that the label is the provider's to take away again. */
export const EXCLUDED_BY_US = 'slipway'
/** The prefix of Cluster Autoscaler's annotations. */
export const AUTOSCALER = 'cluster-autoscaler.kubernetes.io'

export const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized'
export const SHUTDOWN_TAINT = 'node.cloudprovider.kubernetes.io/shutdown'
export const NOT_READY_TAINT = 'node.kubernetes.io/not-ready'
/** Cluster Autoscaler's, which kube-proxy and other tools know. Its value is when the removal began, in Unix seconds. */
export const LEAVING_TAINT = 'ToBeDeletedByClusterAutoscaler'
/** Also Cluster Autoscaler's. It only has the scheduler prefer other nodes. */
export const CANDIDATE_TAINT = 'DeletionCandidateOfClusterAutoscaler'
