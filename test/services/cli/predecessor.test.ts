// The Cloudify Kubernetes Provider's package leads to the shipped blueprint, which reads its secrets.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { inCheckout, openHome } from '../../support/cli.ts'

const CORPUS = process.env.DSL_CORPUS ?? inCheckout('../shared/dsl-corpus')
const ORIGINAL = 'packages/simple-kubernetes-blueprint'

const SECRETS = {
  aws: 'aws_access_key_id aws_secret_access_key ec2_region_name',
  azure: 'client_id client_secret location subscription_id tenant_id',
  gcp: 'client_email private_key private_key_id project_id region',
  openstack: 'keystone_password keystone_tenant_name keystone_url keystone_username region',
  vsphere: 'vcenter_ip vcenter_password vcenter_user',
}
const PLACE = '{datacenter: a, cluster: b, datastore: c, port_group: d, network_cidr: 10.0.0.0/24}'

function write(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text)
}

await t.test('the shipped blueprints read the former secrets, and no others', async (t) => {
  const home = openHome(t)
  for (const [cloud, names] of Object.entries(SECRETS)) {
    const inputs = [inCheckout(`blueprints/from-cloudify/${cloud}.yaml`), ...(cloud === 'vsphere' ? [PLACE] : [])]
    const plan = await home.json(
      'plan',
      inCheckout(`blueprints/kubernetes/${cloud}.yaml`),
      ...inputs.flatMap((one) => ['-i', one]),
    )
    t.equal(plan.missing_secrets.join(' '), names, cloud)
  }
})

async function leadsOn(t, home, file: string, cloud: string, inputs = {}) {
  const given = [file, '-b', 'kube', '-i', JSON.stringify(inputs)]
  t.match(
    await home.attempt(['plan', ...given]),
    { code: 0, stdout: /to create/, stderr: /cannot be installed/ },
    cloud,
  )
  t.match(await home.attempt(['install', ...given]), {
    code: 1,
    stdout: /Uploaded blueprint kube/,
    stderr: new RegExp(
      `CentOS 7, from package sources that are gone. Nothing was made.*\n.* install \\S+/kubernetes/${cloud}.yaml -i \\S+/from-cloudify/${cloud}.yaml -b kube`,
    ),
  })
}

await t.test('a package of its shape uploads and plans with no plugin, and is not installed', async (t) => {
  const home = openHome(t)
  write(join(home.folder, 'old/scripts/kubernetes_master_services/create.py'), '')
  write(
    join(home.folder, 'old/aws.yaml'),
    `tosca_definitions_version: cloudify_dsl_1_3
imports: [cloudify/types/types.yaml, 'plugin:cloudify-aws-plugin', 'plugin:cloudify-utilities-plugin']
node_types: { cloudify.nodes.Kubernetes.Master: { derived_from: cloudify.nodes.Root } }
node_templates:
  host: { type: cloudify.aws.nodes.Instance, properties: { image_id: { get_secret: centos_core_image } } }
  master: { type: cloudify.nodes.Kubernetes.Master }
  sources:
    type: cloudify.nodes.CloudInit.CloudConfig
    properties: { resource_config: { baseurl: 'https://packages.cloud.google.com/yum/repos/kubernetes-el7-x86_64' } }`,
  )
  await leadsOn(t, home, 'old/aws.yaml', 'aws')
})

const skip = !existsSync(CORPUS) && `there is no corpus at ${CORPUS}; set DSL_CORPUS to its folder`

await t.test('so does the original, for each of its clouds', { skip }, async (t) => {
  const home = openHome(t)
  const folder = join(home.folder, 'original')
  cpSync(join(CORPUS, ORIGINAL), folder, { recursive: true })
  const listed = JSON.parse(readFileSync(join(CORPUS, 'cases.json'), 'utf8'))
  const cases = (listed.cases ?? listed).filter((one) => one.package === ORIGINAL)
  t.equal(cases.length, 5)
  for (const { main, empty_files, inputs } of cases) {
    for (const name of empty_files) write(join(folder, name), '')
    await leadsOn(t, home, join(folder, main), main.replace('.yaml', ''), inputs)
  }
})
