// The settings, and what becomes of AWS's answers on their way through the real SDK.
import { text } from 'node:stream/consumers'
import t, { type Test } from 'tap'
import { classify } from '../../../plugins/aws/errors.ts'
import { newKey, newOwner, signal } from '../../../plugins/conformance/keys.ts'
import { KEYS, open, serve } from './opening.ts'

const key = newKey(newOwner())
const NONE = '<DescribeVolumesResponse><volumeSet/></DescribeVolumesResponse>'

/** What a look-up throws when AWS answers so, and how often AWS was asked. */
async function failureFrom(t: Test, status: number, code: string, message = 'No.') {
  let asked = 0
  const endpoint = await serve(t, (_request, reply) => {
    asked++
    reply
      .writeHead(status)
      .end(`<Response><Errors><Error><Code>${code}</Code><Message>${message}</Message></Error></Errors></Response>`)
  })
  const error = await open({ endpoint })
    .volumes.find(key, signal)
    .catch((error) => error)
  return Object.assign(error, { asked })
}

await t.test(
  'each account has its own endpoint, region and key, and the SDK neither warns nor is steered',
  async (t) => {
    const [warnings, signers]: string[][] = [[], []]
    process.on('warning', (warning) => warnings.push(warning))
    const endpoint = await serve(t, ({ headers }, reply) => {
      signers.push(/Credential=(\w+)\/\d+\/([\w-]+)/.exec(headers.authorization).slice(1).join(' '))
      reply.end(NONE)
    })
    const before = { ...process.env }
    const other = {
      region: 'ap-south-1',
      credentials: { ...KEYS, access_key_id: 'AKIAOTHER' },
      endpoint: { ec2: endpoint },
    }
    await Promise.all([open({ endpoint }), open(other)].map(({ volumes }) => volumes.find(key, signal)))
    t.strictSame(signers.sort(), ['AKIAOTHER ap-south-1', 'AKIAUNIT eu-west-1'])
    t.strictSame(warnings, [])
    t.strictSame({ ...process.env }, before)

    const chained = () => open({ endpoint, credentials: 'default' }).volumes.find(key, signal)
    await t.rejects(chained(), { kind: 'denied', message: /found no credential/ })
    Object.assign(process.env, { AWS_ACCESS_KEY_ID: 'AKIACHAIN', AWS_SECRET_ACCESS_KEY: 'chain' })
    await chained()
    await open({ endpoint }).volumes.find(key, signal)
    t.strictSame(
      signers.slice(2),
      ['AKIACHAIN eu-west-1', 'AKIAUNIT eu-west-1'],
      "the SDK's chain is used only when asked for",
    )
  },
)

await t.test('bad settings are all named, and none is quoted', async (t) => {
  const settings = {
    region: 'Ireland',
    credentials: { secret_access_key: 'hunter2' },
    tags: { 'slipway:key': 'x' },
    zone: 'a',
  }
  const error = await (async () => open(settings))().catch((error) => error)
  t.has(error, { kind: 'invalid' })
  for (const field of ['region', 'credentials', 'tags', 'zone']) t.match(error.message, field)
  t.notMatch(error.message, 'hunter2')
  t.throws(() => open({ credentials: undefined }), { kind: 'invalid', message: /credentials/ })
  t.notMatch(JSON.stringify(open({}).guest.settings), /unit/i, 'the nodes get no credential')
})

await t.test("AWS's codes become the four kinds, and no call is repeated", async (t) => {
  const cases = [
    [500, 'InsufficientInstanceCapacity', { kind: 'capacity', shortage: undefined }],
    [400, 'InsufficientFreeAddressesInSubnet', { kind: 'capacity', shortage: 'zone' }],
    [400, 'VcpuLimitExceeded', { kind: 'capacity', shortage: 'quota', message: /Running On-Demand/ }],
    [400, 'MaxSpotInstanceCountExceeded', { kind: 'capacity', shortage: 'quota', message: /Spot Instance Requests/ }],
    [503, 'RequestLimitExceeded', { kind: 'transient', retryAfterMs: 2000 }],
    // This is about one volume, so it must not hold back the whole account.
    [400, 'VolumeModificationRateExceeded', { kind: 'transient', retryAfterMs: undefined }],
    [400, 'InvalidSubnetID.NotFound', { kind: 'transient' }],
    [400, 'DependencyViolation', { kind: 'transient' }],
    [500, 'InternalError', { kind: 'transient' }],
    [401, 'AuthFailure', { kind: 'denied' }],
    [400, 'PendingVerification', { kind: 'denied' }],
    [403, 'UnauthorizedOperation', { kind: 'denied', message: /lacks the permission ec2:DescribeVolumes/ }],
    [
      400,
      'InvalidParameterValue',
      { kind: 'invalid', message: /ec2:DescribeVolumes with InvalidParameterValue: No\./ },
    ],
  ] as const
  for (const [status, code, failure] of cases)
    t.match(await failureFrom(t, status, code), { ...failure, asked: /^1$/ }, code)

  const overruled =
    'User: x is not authorized to perform: iam:PassRole on y with an explicit deny in a service control policy.'
  t.match(await failureFrom(t, 403, 'UnauthorizedOperation', overruled), {
    message: /iam:PassRole: .* service control/,
  })
})

await t.test('an answer that is not one is never taken for "gone"', async (t) => {
  const answers = [(reply) => reply.destroy(), (reply) => reply.writeHead(502).end('<html>Bad Gateway')]
  for (const answer of answers) {
    const endpoint = await serve(t, (_request, reply) => answer(reply))
    await t.rejects(open({ endpoint }).volumes.find(key, signal), { kind: 'transient' })
  }
})

await t.test('a dry run that AWS does not judge is never taken for a permission', async (t) => {
  const refusing = (status: number, code: string) => (reply) =>
    reply.writeHead(status).end(`<Response><Errors><Error><Code>${code}</Code></Error></Errors></Response>`)
  const checkWith = async (answer) => {
    const endpoint = await serve(t, async (request, reply) =>
      (await text(request)).includes('DryRun') ? answer(reply) : reply.end('<Response><none/></Response>'),
    )
    return open({ endpoint }).check(signal)
  }
  await t.resolves(checkWith(refusing(400, 'InvalidVpcID.NotFound')))
  for (const answer of [refusing(500, 'InternalError'), (reply) => reply.destroy()]) {
    await t.rejects(checkWith(answer), { kind: 'transient' })
  }
})

await t.test('no error tells a secret or the user data', async (t) => {
  for (const code of ['SignatureDoesNotMatch', 'InvalidParameterValue']) {
    const error = await failureFrom(t, 400, code, `You sent ${KEYS.session_token} and ${KEYS.secret_access_key}`)
    t.notMatch(error.stack + JSON.stringify(error), /unit.(session|secret)/)
    t.equal(error.cause, undefined)
  }
  const userData = Buffer.from('a host key '.repeat(40)).toString('base64')
  t.notMatch(
    classify(new Error(`Bad: ${userData.slice(0, 200)}`), 'ec2:RunInstances', [userData]).message,
    userData.slice(0, 20),
  )
})
