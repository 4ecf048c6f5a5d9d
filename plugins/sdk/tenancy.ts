import type { Json, JsonObject } from './json.ts'

export type Label = { key: string; value: string }

export type Neighbour = {
  blueprintId: string
  inputs: JsonObject
  labels: Label[]
  isInstalled: boolean
  /** Some instance is installed, at least in part. */
  hasRemains: boolean
  /** It has a disk or a control plane. */
  holdsData: boolean
}

export type NeighbourInstance = {
  id: string
  nodeId: string
  state: string
  runtimeProperties: JsonObject
  relationships: { type: string; target: string; targetId: string }[]
}

/** The rest of an operation's tenant, with the rights of the user who created its deployment. */
export interface Tenancy {
  isAdministrator(): Promise<boolean>
  readonly secrets: {
    get(name: string): Promise<Json | undefined>
    /** False when it exists, and is not to be replaced. */
    put(secret: { name: string; value: Json; hidden: boolean; replace: boolean }): Promise<boolean>
    remove(name: string): Promise<void>
  }
  readonly blueprints: {
    find(id: string): Promise<{ labels: Label[] } | undefined>
    /** `archive` is a URL, or an archive or a folder in the operation's package. False when the id is taken. */
    upload(blueprint: { id: string; archive: string; mainFile: string; labels: Label[] }): Promise<boolean>
    /** Leaves one that is in use. */
    remove(id: string): Promise<void>
  }
  /** Inputs that hold a secret are stored as secrets, which go with their deployment. */
  readonly deployments: {
    find(id: string): Promise<Neighbour | undefined>
    /** False when the id is taken. */
    create(deployment: { id: string; blueprintId: string; inputs: JsonObject; labels: Label[] }): Promise<boolean>
    remove(id: string): Promise<void>
    /** A deployment that is in use can be neither uninstalled nor deleted, unless by force. */
    setUsed(id: string, isUsed: boolean): Promise<void>
    evaluate(id: string, section: 'outputs' | 'capabilities'): Promise<JsonObject>
    instances(id: string): Promise<NeighbourInstance[]>
    /** Waits for its end, and throws unless it succeeds. An operation that is repeated finds the execution that it started. */
    run(
      id: string,
      run: { workflow: string; parameters: JsonObject; seconds: number; relayLogs: boolean },
    ): Promise<void>
  }
}
