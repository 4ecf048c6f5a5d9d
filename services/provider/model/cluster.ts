import { Informer, type InformerOptions } from '../kube/informer.ts'
import type { KubeObject } from '../kube/objects.ts'
import { CERTIFICATE_REQUEST, KUBELET_SERVING } from './certificate-request.ts'
import { isLeaving, NODE } from './node.ts'
import { SERVICE } from './service.ts'
import { ATTACHMENT, CLAIM, CSI_NODE, STORAGE_CLASS, VOLUME } from './storage.ts'
import { BUDGET, DAEMON_SET, NAMESPACE, POD, UNFINISHED, wantsMachine } from './workloads.ts'

/** What the provider knows of Kubernetes. Every controller reads this one copy. */
export class ClusterView {
  readonly nodes = new Informer(NODE)
  readonly pods = new Informer(POD, { fieldSelector: UNFINISHED })
  readonly daemonSets = new Informer(DAEMON_SET)
  readonly budgets = new Informer(BUDGET)
  readonly services = new Informer(SERVICE)
  readonly claims = new Informer(CLAIM)
  readonly volumes = new Informer(VOLUME)
  readonly storageClasses = new Informer(STORAGE_CLASS)
  readonly attachments = new Informer(ATTACHMENT)
  // A provider that runs under a role of someone's own making may not be allowed these, and does without.
  readonly namespaces = new Informer(NAMESPACE, { optional: true })
  readonly csiNodes = new Informer(CSI_NODE, { optional: true })
  readonly servingRequests = new Informer(CERTIFICATE_REQUEST, { optional: true, fieldSelector: KUBELET_SERVING })

  readonly podsOn = this.pods.index((pod) => pod.nodeName)
  readonly podsWaiting = this.pods.subset(wantsMachine)
  readonly budgetsIn = this.budgets.index((budget) => budget.namespace)
  readonly hostVolumes = this.volumes.subset((volume) => volume.hostBound)
  readonly nodesLeaving = this.nodes.subset(isLeaving)
  readonly attachmentsOn = this.attachments.index((attachment) => attachment.nodeName)
  readonly attachmentsOf = this.attachments.index((attachment) => attachment.volumeName)

  async synced(): Promise<void> {
    await Promise.all(this.#informers().map((informer) => informer.synced))
  }

  async run(options: InformerOptions, signal: AbortSignal): Promise<void> {
    await Promise.all(this.#informers().map((informer) => informer.run(options, signal)))
  }

  #informers(): Informer<KubeObject>[] {
    return Object.values(this).filter((field) => field instanceof Informer)
  }
}
