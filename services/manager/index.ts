export { ADMIN, ensureAdmin } from './access/admin.ts'
export { issueToken } from './access/tokens.ts'
export { type Assignment, superviseProviders } from './clusters/supervisor.ts'
export { type Listening, type Server, startServer } from './server.ts'
