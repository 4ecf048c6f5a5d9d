import type { V1CertificateSigningRequest } from '@kubernetes/client-node'
import { defineKind, type Wire } from '../kube/objects.ts'

export const KUBELET_SERVING = 'spec.signerName=kubernetes.io/kubelet-serving'

export const CERTIFICATE_REQUEST = defineKind(
  { apiVersion: 'certificates.k8s.io/v1', kind: 'CertificateSigningRequest', plural: 'certificatesigningrequests' },
  ({ spec, status }: Wire<V1CertificateSigningRequest>) => ({
    /** Undefined once it has been approved or denied. The API server fills in who asked. */
    open: status?.conditions?.length
      ? undefined
      : {
          username: spec.username ?? '',
          groups: spec.groups ?? [],
          usages: spec.usages ?? [],
          pem: atob(spec.request),
        },
  }),
)

export type CertificateRequest = ReturnType<typeof CERTIFICATE_REQUEST.trim>
