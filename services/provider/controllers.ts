import type { ClusterLedger } from '../client/cluster-ledger.ts'
import { ExternalController } from './autoscaler/external/controller.ts'
import { createAutoscaler } from './autoscaler/index.ts'
import { RetirementController } from './autoscaler/retirement.ts'
import { ScaleDownController } from './autoscaler/scale-down.ts'
import { ScaleUpController } from './autoscaler/scale-up.ts'
import { SurplusController } from './autoscaler/surplus.ts'
import { UsherController } from './autoscaler/usher.ts'
import type { Context, Controller } from './context.ts'
import { DnsController } from './dns.ts'
import { KubeClient } from './kube/client.ts'
import { Events } from './kube/events.ts'
import type { Transport } from './kube/transport.ts'
import { LedgerMirror } from './ledger/mirror.ts'
import { Orders } from './ledger/orders.ts'
import { BalancerAudit } from './load-balancers/audit.ts'
import { BalancerController } from './load-balancers/controller.ts'
import { ClusterView } from './model/cluster.ts'
import { Monitor } from './monitor.ts'
import { CensusController } from './nodes/census.ts'
import { CertificateController } from './nodes/certificates.ts'
import { NodeController } from './nodes/controller.ts'
import { Inquiries } from './nodes/inquiries.ts'
import { MachineController } from './nodes/machines.ts'
import { RepairController } from './nodes/repair.ts'
import { SuccessionController } from './nodes/succession.ts'
import { Report } from './report.ts'
import { aborted } from './runtime/scope.ts'
import { SETTLED, WorkQueue } from './runtime/work-queue.ts'
import { SnapshotBinder } from './snapshots/binder.ts'
import { Snapshotter } from './snapshots/snapshotter.ts'
import { Attacher } from './volumes/attacher.ts'
import { DiskKeeper } from './volumes/keeper.ts'
import { Provisioner } from './volumes/provisioner.ts'
import { Reclaimer } from './volumes/reclaimer.ts'
import { Resizer } from './volumes/resizer.ts'

export type Surroundings = Pick<Context, 'clock' | 'random' | 'log'> & {
  ledger: ClusterLedger
  transport: Transport
  monitor?: Monitor
}

const CONCURRENCY = 16

function controllersFor(context: Context): Controller[] {
  const autoscaler = createAutoscaler(context)
  const inquiries = new Inquiries(context)
  return [
    new NodeController(context, inquiries),
    new MachineController(context, autoscaler.surveyor.outages),
    new CensusController(context),
    new CertificateController(context),
    new RepairController(context, inquiries),
    new SuccessionController(context),
    new ScaleUpController(context, autoscaler),
    new UsherController(context, autoscaler.surveyor),
    new ScaleDownController(context, autoscaler),
    new SurplusController(context, autoscaler.surveyor),
    new ExternalController(context, autoscaler),
    new RetirementController(context),
    new BalancerController(context),
    new BalancerAudit(context),
    new Provisioner(context),
    new Attacher(context),
    new DiskKeeper(context),
    new Resizer(context),
    new Reclaimer(context),
    new SnapshotBinder(context),
    new Snapshotter(context),
    new DnsController(context),
  ]
}

/**
 * Runs every controller until aborted. Each call reads the cluster and the ledger afresh: an older copy could lack the
 * last requests of whoever held the Lease before.
 */
export async function runControllers(surroundings: Surroundings, signal: AbortSignal): Promise<void> {
  const { transport, monitor = new Monitor(), ...given } = surroundings
  const { clock, log } = given
  const ledger = new LedgerMirror(given)
  const kube = new KubeClient(transport, signal)
  const cluster = new ClusterView()
  const events = new Events({ kube, clock, log })
  const report = new Report({ kube, clock, log })
  const context: Context = {
    ...given,
    cluster,
    ledger,
    kube,
    events,
    report,
    orders: new Orders(ledger, clock),
    signal,
  }

  const queues: [string, WorkQueue][] = []
  monitor.activity = () => ({
    isLedgerCurrent: ledger.isCurrent,
    waitingPods: report.waitingPods,
    decisions: report.decisions,
    controllers: Object.fromEntries(queues.map(([name, { tally }]) => [name, tally])),
  })
  const start = async (): Promise<void> => {
    await Promise.race([cluster.synced(), aborted(signal)])
    await ledger.current(signal)
    if (signal.aborted) return
    for (const controller of controllersFor(context)) queues.push([controller.name, queueFor(controller, context)])
    await Promise.all(queues.map(([, queue]) => queue.run(signal)))
  }
  await Promise.all([
    ledger.run(signal),
    cluster.run({ kube, clock, log }, signal),
    events.run(signal),
    report.run(signal),
    start(),
  ]).finally(() => (monitor.activity = undefined))
}

function queueFor(controller: Controller, { ledger, events, clock, log, signal }: Context): WorkQueue {
  const queue = new WorkQueue({
    concurrency: CONCURRENCY,
    clock,
    log: log.child({ controller: controller.name }),
    async reconcile(key) {
      await ledger.current(signal)
      signal.throwIfAborted()
      const newer = controller.subjectsOf?.(key).find((object) => object?.tooNew)
      if (newer) events.warning(newer, 'WrittenByLaterRelease', `It ${newer.tooNew}`)
      // An uninstall removes everything itself, in its own order.
      return ledger.cluster() && !newer ? controller.reconcile(key) : SETTLED
    },
  })
  controller.watch(queue)
  return queue
}
