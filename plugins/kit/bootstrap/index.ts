export { forgetMachine, meetNode, onMachine, userDataFor } from './access.ts'
export {
  ADMIN_KUBECONFIG,
  ApiRefusal,
  ClusterApi,
  type Manifest,
  PROVIDER_KUBECONFIG,
  parseManifests,
} from './cluster-api.ts'
export {
  buildControlPlane,
  type Cluster,
  dnsAddressOf,
  endpointAt,
  forgetCluster,
  holdsCluster,
  type Member,
  resetControlPlane,
  restoreControlPlane,
} from './control-plane.ts'
export { addImage, dropImage, importImage } from './images.ts'
export { withJoinToken } from './join-token.ts'
export { narrowKubeconfig, withToken } from './kubeconfig.ts'
export {
  agentParcels,
  BINARIES,
  type BuildContext,
  ENTRIES,
  lockBinaries,
  lockGuest,
  lockKubernetesVersion,
  lockScripts,
  putAgent,
  putGuest,
  putScripts,
  refuseDistantAgent,
} from './locked.ts'
export { leaveOverlay, OVERLAY_PORT, openOverlay, routeOverOverlay } from './overlay.ts'
export { fetchKubeconfigs, keepCertified, lifetimeOf, reconnect, renewalTime, takeSnapshot } from './upkeep.ts'
export { type Destination, enterOverlay, joinCluster } from './worker.ts'
