export { createBackup } from './create.ts'
export { BadBackupError, withBackup } from './restore.ts'
export { holdings, prepare } from './prepare.ts'
