// What runs in the clusters of the end-to-end tests. The only image is busybox.
import { apartFrom } from '../support/workloads.ts'

const IMAGE = 'slipway.local/busybox:1'

/** Answers `/` with its pod's name, and `/cgi-bin/run?QUERY` with what a script prints. */
function server(script: string) {
  const start = `mkdir /tmp/cgi-bin && cd /tmp && echo $HOSTNAME >index.html
    echo "$0" >cgi-bin/run && chmod +x cgi-bin/run && exec httpd -f -p 8080`
  return {
    name: 'main',
    image: IMAGE,
    command: ['sh', '-c', start, `#!/bin/sh -e\n${script}`],
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
  }
}

const selecting = (app: string, spec: object) => ({
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec },
})

/** One to a node. It serves on for a moment after its eviction, until every kube-proxy has heard. Its script is slow. */
export function web(replicas: number, lingerSeconds = 3) {
  const container = {
    ...server('sleep "$QUERY_STRING"; printf "\\r\\ndone"'),
    resources: { requests: { cpu: '600m' } },
    lifecycle: { preStop: { sleep: { seconds: lingerSeconds } } },
  }
  const spec = { ...apartFrom('web'), terminationGracePeriodSeconds: lingerSeconds + 1, containers: [container] }
  return { metadata: { name: 'web' }, spec: { replicas, ...selecting('web', spec) } }
}

/** Its script adds its query and a checksum to /data/records, and answers once that is on the disk. */
export function database(claim: object, name = 'db') {
  const script = `echo "$QUERY_STRING $(printf %s "$QUERY_STRING" | md5sum | cut -c-32)" >>/data/records
    sync /data/records /data
    printf "\\r\\nstored"`
  const container = { ...server(script), volumeMounts: [{ name: 'data', mountPath: '/data' }] }
  const spec = { terminationGracePeriodSeconds: 1, containers: [container] }
  return { metadata: { name }, spec: { ...selecting(name, spec), volumeClaimTemplates: [claim] } }
}

/** Has a claim at /data, and waits for `kubectl exec`. */
export function idler(name: string, claimName: string, { raw = false, readOnly = false, ...spec } = {}) {
  const use = raw
    ? { volumeDevices: [{ name: 'data', devicePath: '/data' }] }
    : { volumeMounts: [{ name: 'data', mountPath: '/data' }] }
  return {
    metadata: { name },
    spec: {
      terminationGracePeriodSeconds: 1,
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName, readOnly } }],
      containers: [{ name: 'main', image: IMAGE, command: ['sleep', 'infinity'], ...use }],
      ...spec,
    },
  }
}
