import type { Machine } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import type { CertificateRequest } from '../model/certificate-request.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { poolMachineNamed } from './fleet.ts'

type Plea = NonNullable<CertificateRequest['open']>

const NODE_USER = 'system:node:'
const USAGES = ['digital signature', 'key encipherment', 'server auth']

/** Approves a kubelet's serving certificate when it names its own machine and nothing else. Others' nodes are left alone. */
export class CertificateController implements Controller {
  readonly name = 'certificates'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const openFrom = cluster.servingRequests.index(({ open }) => open?.username)
    cluster.servingRequests.subscribe(({ name, open }) => open && queue.add(name))
    ledger.rows.subscribe(({ kind, name }) => {
      if (kind === 'machine') for (const request of openFrom(NODE_USER + name)) queue.add(request.name)
    })
  }

  async reconcile(key: string): Promise<Outcome> {
    const { cluster, kube, events, ledger } = this.#context
    const request = cluster.servingRequests.get(key)
    if (!request?.open?.username.startsWith(NODE_USER)) return SETTLED
    const machine = poolMachineNamed(ledger, request.open.username.slice(NODE_USER.length))?.machine
    if (!machine?.state || !isWanted(machine)) return SETTLED

    const fault = await faultIn(request.open, machine.name, machine.state)
    const verdict = fault
      ? { type: 'Denied', reason: 'NotItsMachine', message: fault }
      : { type: 'Approved', reason: 'MatchesLedger', message: `It names only machine ${machine.name}` }
    ledger.assertCurrent()
    await kube.patch(request, { status: { conditions: [{ ...verdict, status: 'True' }] } }, '/approval')
    if (fault) events.warning(request, 'CertificateDenied', fault)
    return SETTLED
  }
}

async function faultIn({ groups, usages, pem }: Plea, name: string, machine: Machine): Promise<string | undefined> {
  if (!groups.includes('system:nodes')) return 'Its sender is not in the group system:nodes'
  const usage = usages.find((asked) => !USAGES.includes(asked))
  if (usage) return `It asks for the usage ${usage}`

  // A cluster at rest has no use for the parser's memory.
  const { namesIn } = await import('./certificate-subject.ts')
  let names: string[]
  try {
    names = namesIn(pem)
  } catch {
    return 'It cannot be read'
  }
  const subject = [`CN=${NODE_USER}${name}`, 'O=system:nodes']
  const addresses = [machine.privateAddress, machine.publicAddress ?? machine.privateAddress]
  const own = [...subject, `dNSName=${name}`, ...addresses.map((address) => `iPAddress=${address}`)]
  const foreign = names.find((asked) => !own.includes(asked))
  if (foreign) return `It asks for ${foreign.slice(0, 300)}, which is not machine ${name}'s`
  return subject.every((part) => names.includes(part)) ? undefined : `Its subject is not ${subject.join(', ')}`
}
