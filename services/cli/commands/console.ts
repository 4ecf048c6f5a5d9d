import { pathToFileURL } from 'node:url'
import { inHome, makeHome, writePrivate } from '../home.ts'
import { isUnderSudo } from '../invocation.ts'
import { setting, variable } from '../settings.ts'
import { flag, type Spec } from '../spec.ts'

/** Root's browser is not the user's, and a browser for the terminal could not show the console. */
function hasDesktop(): boolean {
  return !isUnderSudo() && (process.platform !== 'linux' || Boolean(variable('DISPLAY') ?? variable('WAYLAND_DISPLAY')))
}

/** Any user can read a browser's arguments, so it is given a private file that leads on to the link. */
async function openInBrowser(link: string): Promise<void> {
  const file = inHome('console.html')
  const attribute = link.replaceAll(/[&"]/g, (character) => `&#${character.charCodeAt(0)};`)
  await makeHome()
  await writePrivate(
    file,
    `<!doctype html><title>Slipway</title><meta http-equiv="refresh" content="0;${attribute}">\n`,
  )
  const { default: open } = await import('open')
  const name = setting('BROWSER')
  const opener = await open(pathToFileURL(file).href, name ? { app: { name } } : {})
  // The link is printed too, so nothing is lost with a browser that does not start.
  opener.on('error', () => {})
}

export const command: Spec<{ browser?: boolean }> = {
  usage: '',
  flags: [flag('--no-browser', 'Only print the link')],
  examples: ['console', 'console --no-browser'],
  async run({ browser }, session) {
    const client = await session.client()
    const { url, tenant } = client.connection
    const { code, expires_at } = await client.session.createCode()
    // A browser sends no server what follows the #.
    const link = `${url}/${tenant ? `t/${encodeURIComponent(tenant)}` : ''}#code=${code}`
    const opens = browser !== false && hasDesktop()
    if (opens) await openInBrowser(link)
    session.out.say(
      `${opens ? 'Opening your browser. If nothing shows, use' : 'Open'} this link, which logs you in once, within two minutes:`,
    )
    session.out.result({ url: link, expires_at }, link)
  },
}
