// One of every portable type, on the simulated cloud.

export const link = (type: string, target: string) => ({
  type: type.includes('.') ? type : `cloudify.relationships.${type}`,
  target,
})

export const NETWORK = { type: 'slipway.nodes.Network', properties: { cloud: { iaas: 'simulated' } } }

export const machine = (properties = {}) => ({
  type: 'slipway.nodes.Machine',
  properties: { machine_type: 'small', image: 'linux', ...properties },
  relationships: [link('contained_in', 'network')],
})

export const volume = (on: string, properties = {}) => ({
  type: 'slipway.nodes.Volume',
  properties: { size: '1Gi', ...properties },
  relationships: [link('slipway.relationships.attached_to', on)],
})

export const balancer = (of: string) => ({
  type: 'slipway.nodes.LoadBalancer',
  properties: { listeners: [{ port: 80 }] },
  relationships: [link('contained_in', 'network'), link('slipway.relationships.balances', of)],
})

export const CLUSTER = {
  control_plane: machine(),
  cluster: { type: 'slipway.nodes.KubernetesCluster', relationships: [link('contained_in', 'control_plane')] },
  workers: {
    type: 'slipway.nodes.NodePool',
    properties: { max: 5, machine_types: ['small'], image: 'linux' },
    relationships: [link('contained_in', 'cluster')],
  },
}

export const EVERY_TYPE = {
  node_templates: {
    network: NETWORK,
    web: machine(),
    front: balancer('web'),
    data: volume('control_plane'),
    ...CLUSTER,
  },
}
