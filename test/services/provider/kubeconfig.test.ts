import t from 'tap'
import { readKubeconfig } from '../../../services/provider/kube/kubeconfig.ts'

const kubeconfig = (server: string) => `
clusters:
  - { name: other, cluster: { server: https://other.test } }
  - { name: ours, cluster: { server: "${server}", certificate-authority-data: ${btoa('authority')} } }
users:
  - { name: admin, user: { exec: { command: login } } }
  - { name: provider, user: { token: hunter2 } }
contexts:
  - { name: here, context: { cluster: ours, user: provider } }
current-context: here
`

const access = await readKubeconfig(kubeconfig('https://ours.test:6443/'))
t.equal(access.server, 'https://ours.test:6443')
t.has(await access.credentials(), { ca: Buffer.from('authority'), headers: { authorization: 'Bearer hunter2' } })

for (const text of ['just words', kubeconfig('http://ours.test'), kubeconfig('https://')]) {
  await t.rejects(readKubeconfig(text), /must name a cluster with an https:\/\/ server/)
}

const error = await readKubeconfig(kubeconfig('https://ours.test').replace('hunter2 }', 'hunter2')).catch(
  (error) => error,
)
t.match(error.message, 'cannot be read')
t.notMatch(`${error.stack} ${error.cause}`, 'hunter2')
