import * as settings from '../../dist/services/cli/settings.js'
import { code, page, table } from './markdown.js'

const GROUPS = {
  'Every command': settings.COMMAND_SETTINGS,
  'Managers, workers and providers': settings.SERVICE_SETTINGS,
  'Managers and workers': settings.ENGINE_SETTINGS,
  Managers: settings.MANAGER_SETTINGS,
}

export const settingsPage = () =>
  page(
    'Settings',
    'services/cli/settings.ts',
    'These are environment variables. [Running in production](../production.md#settings) says when they are read and checked.',
    Object.entries(GROUPS).map(([title, group]) => [
      `## ${title}`,
      table(
        ['Variable', 'Default', 'Meaning'],
        Object.entries(group).map(([name, { usual, meaning }]) => [code(name), usual, meaning]),
      ),
    ]),
  )
