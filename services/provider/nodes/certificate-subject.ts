import { CertificationRequest } from '@peculiar/asn1-csr'
import { AsnConvert } from '@peculiar/asn1-schema'
import { Extensions, id_ce_subjectAltName, SubjectAlternativeName } from '@peculiar/asn1-x509'

const EXTENSION_REQUEST = '1.2.840.113549.1.9.14'
const ATTRIBUTES: Record<string, string> = { '2.5.4.3': 'CN', '2.5.4.10': 'O' }

/**
 * Every name that a PKCS #10 request asks for, such as `CN=a`, `dNSName=a` and `iPAddress=10.0.0.1`.
 * The API server has checked its signature, and the signer copies no other extension.
 */
export function namesIn(pem: string): string[] {
  const [, body = ''] = /-----BEGIN CERTIFICATE REQUEST-----([^-]*)-----END/.exec(pem) ?? []
  const { subject, attributes } = AsnConvert.parse(
    Buffer.from(body, 'base64'),
    CertificationRequest,
  ).certificationRequestInfo
  const alternatives = [...attributes]
    .filter(({ type }) => type === EXTENSION_REQUEST)
    .flatMap(({ values }) => values.flatMap((value) => [...AsnConvert.parse(value, Extensions)]))
    .filter(({ extnID }) => extnID === id_ce_subjectAltName)
    .flatMap(({ extnValue }) => [...AsnConvert.parse(extnValue, SubjectAlternativeName)])
    .flatMap((name) => Object.entries(name).filter(([, value]) => value !== undefined))
  return [
    ...[...subject]
      .flatMap((part) => [...part])
      .map(({ type, value }) => `${ATTRIBUTES[type] ?? type}=${value.toString()}`),
    ...alternatives.map(([kind, value]) => `${kind}=${typeof value === 'string' ? value : '?'}`),
  ]
}
