export { type Client, createClient } from './client.ts'
export {
  type Address,
  ApiError,
  Connection,
  type Credentials,
  type Query,
  Unreachable,
  unless,
} from './connection.ts'
export type { Upload } from './content.ts'
export { remoteLedger } from './remote-ledger.ts'
export type * from './schemas/index.ts'
export type { Incoming, Outgoing, Transport } from './transport.ts'
