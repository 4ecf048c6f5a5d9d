export { createBackup } from './create.ts'
export { BadBackupError, withBackup } from './restore.ts'
export { prepare } from './prepare.ts'
