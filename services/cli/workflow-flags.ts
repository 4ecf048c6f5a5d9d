import { FOLLOW_FLAGS, type Following } from './follow.ts'
import { type Flag, flag } from './spec.ts'

export type WorkflowOptions = Following & { parameters: string[]; allowCustomParameters?: boolean; force?: boolean }

export const WORKFLOW_FLAGS: Flag[] = [
  flag('-p, --parameters <parameters>', "The workflow's parameters, written as inputs are", { repeats: true }),
  flag('--allow-custom-parameters', 'Allow parameters that the workflow does not declare'),
  flag('-f, --force', 'Start although another execution of the deployment runs'),
  ...FOLLOW_FLAGS,
]
