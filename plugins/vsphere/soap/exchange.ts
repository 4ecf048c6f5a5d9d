import { z } from 'zod'
import { retryAfterMsIn, send } from '../../kit/http.ts'
import { PluginError } from '../../sdk/index.ts'
import { Detail, Fault } from './faults.ts'
import { understand } from './shapes.ts'
import { type Fields, readXml, writeXml } from './xml.ts'

export type Line = { url: string; ca: string | undefined; version: string; cookie?: string; signal: AbortSignal }

/** The first field is `_this`, the object that is called. */
export type Request<Answer> = { method: string; fields: Fields; answer: z.ZodType<Answer> }

/** Something answered, but not in SOAP. */
export class NotSoap extends PluginError {}

const Envelope = z.object({ Envelope: z.object({ Body: z.record(z.string(), z.unknown()) }) })
const Response = z.union([z.object({ returnval: z.unknown().optional() }), z.string().transform(() => undefined)])
const SoapFault = z.object({
  faultstring: z.string(),
  // Its one child is named for the fault.
  detail: z
    .record(z.string(), z.unknown())
    .transform((children) => Object.values(children).find((child) => typeof child === 'object'))
    .pipe(Detail)
    .catch({ '@xsi:type': 'ServerFault', faultMessage: [] }),
})

function envelopeOf({ method, fields }: Request<unknown>): string {
  return writeXml('soapenv:Envelope', {
    '@xmlns:soapenv': 'http://schemas.xmlsoap.org/soap/envelope/',
    '@xmlns:xsd': 'http://www.w3.org/2001/XMLSchema',
    '@xmlns:xsi': 'http://www.w3.org/2001/XMLSchema-instance',
    'soapenv:Body': { [method]: { '@xmlns': 'urn:vim25', ...fields } },
  })
}

/** One call. It answers also with the cookies that it was given. */
export async function exchange<Answer>(
  { url, ca, version, cookie, signal }: Line,
  request: Request<Answer>,
): Promise<{ answer: Answer; cookie: string }> {
  const { method } = request
  const body = `<?xml version="1.0" encoding="UTF-8"?>${envelopeOf(request)}`
  const headers = {
    'content-type': 'text/xml; charset=utf-8',
    soapaction: `"urn:vim25/${version}"`,
    ...(cookie && { cookie }),
  }
  const reply = await send({ url, method: 'POST', headers, body, ca, signal })
  const content = Envelope.safeParse(readXml(reply.text)).data?.Envelope.Body
  if (!content) {
    const message = `${url} answered ${method} with HTTP ${reply.status}, and not in SOAP.`
    if (reply.status < 500 && reply.status !== 429) throw new NotSoap('transient', message)
    throw new PluginError('transient', message, { retryAfterMs: retryAfterMsIn(reply.headers['retry-after']) })
  }
  if (content.Fault) {
    const { faultstring, detail } = understand(SoapFault, content.Fault, `a fault of ${method}`)
    throw new Fault(method, { fault: detail, localizedMessage: faultstring })
  }
  const response = understand(Response, content[`${method}Response`], method)
  const cookies = reply.headers['set-cookie'] ?? []
  return {
    answer: understand(request.answer, response?.returnval, method),
    cookie: cookies.map((line) => line.split(';')[0]).join('; '),
  }
}
