import fs, { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { download, isAllowed } from '../../../services/packages/index.ts'
import { folderOf } from '../../support/archives.ts'
import { LOOPBACK, serve } from './serve.ts'

const redirect = (location) => (response) => response.writeHead(302, { location }).end()

async function fetched(t, url, allow, signal?) {
  const folder = folderOf(t)
  try {
    await download(url, join(folder, 'file'), { allow, signal })
    return readFileSync(join(folder, 'file'), 'utf8')
  } catch (error) {
    t.strictSame(readdirSync(folder), [], 'a failure leaves no file')
    throw error
  }
}

t.test('by default only public addresses are allowed', async (t) => {
  const refused = `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.169.254 172.31.0.1 192.168.1.1 168.63.129.16 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::ffff:7f00:1 64:ff9b::a00:1 2002:a00:1::`
  for (const address of refused.split(/\s+/)) t.notOk(isAllowed('host', address), address)
  for (const address of ['1.1.1.1', '172.32.0.1', '2606:4700::1', '64:ff9b::101:101']) {
    t.ok(isAllowed('host', address), address)
  }
})

t.test('a setting allows names, addresses and ranges', async (t) => {
  const allow = [' Git.Example.com', '*.corp.example', '10.1.0.0/16', 'fd00::1']
  const allows = (host, address = '192.168.0.1') => isAllowed(host, address, allow)
  t.ok(allows('GIT.example.com.') && allows('a.b.corp.example') && allows('x', '10.1.2.3') && allows('x', 'fd00::1'))
  t.notOk(allows('evilcorp.example') || allows('git.example.com.evil') || allows('x', '10.2.0.1'))
  t.notOk(allows('x', '1.1.1.1'), 'a list replaces the default unless it says public')
  t.throws(() => isAllowed('x', '10.0.0.1', ['10.0.0.0/']), /'10.0.0.0\/' among the allowed hosts is not a CIDR/)
})

t.test('a host that is not allowed is never connected to, however it is spelt', async (t) => {
  const { port, url, requests } = await serve(t, { '/': 'body' })
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
    await t.rejects(fetched(t, `http://${host}:${port}/`, undefined), /may not fetch from/, host)
  }
  t.equal(requests.length, 0)
  t.equal(await fetched(t, url, LOOPBACK), 'body')
  t.equal(await fetched(t, `http://localhost:${port}/`, LOOPBACK), 'body', 'a name is judged by its address')
})

t.test('each redirect is checked, and takes no password to another host', async (t) => {
  const other = await serve(t, { '/': 'moved' }, '127.0.0.2')
  const first = await serve(t, { '/': redirect('/next'), '/next': redirect(other.url) })
  const url = first.url.replace('//', '//me:hunter2@')
  await t.rejects(fetched(t, url, LOOPBACK), /may not fetch from 127.0.0.2/)
  t.equal(other.requests.length, 0)
  t.equal(await fetched(t, url, ['127.0.0.0/8']), 'moved')
  t.ok(first.requests.every(({ headers }) => headers.authorization))
  t.notOk(other.requests[0].headers.authorization)
})

t.test("a failure names its cause, and not the URL's secrets", async (t) => {
  const { url } = await serve(t, {
    '/loop': redirect('/loop'),
    '/file': redirect('file:///blueprint.zip'),
    '/huge': (response) => response.writeHead(200, { 'content-length': 5 * 2 ** 30 }).write('x'),
    '/cut': (response) => response.writeHead(200, { 'content-length': 9 }).write('x', () => response.destroy()),
  })
  const causes = {
    '/absent?token=hunter2': 'the server answered 404',
    '/loop': 'it redirects more than 10 times',
    '/file': 'it redirects to something that is not an http or https URL',
    '/huge': 'it is larger than the limit of 4096 MB',
    '/cut': 'the connection broke off',
  }
  for (const [path, cause] of Object.entries(causes)) {
    const { message } = await fetched(t, url.replace('//', '//me:hunter2@') + path, LOOPBACK).catch((error) => error)
    t.equal(message, `cannot download ${url}${path.split('?')[0]}: ${cause}`)
  }
})

t.test('a download that fails at once leaves no file, however slowly files are opened', async (t) => {
  const { url } = await serve(t, {
    '/': (response) => response.writeHead(200, { 'content-length': 2 ** 40 }).write('x'),
  })
  const opened = []
  // A stream that is made from a path opens it through this, and does so even after its pipeline has failed.
  t.capture(fs, 'open', (path, flags, mode, done) => {
    opened.push(sleep(200).then(() => done(null, fs.openSync(path, flags, mode))))
  })
  const folder = folderOf(t)
  await t.rejects(download(url, join(folder, 'file'), { allow: LOOPBACK }), /larger than the limit/)
  await Promise.all(opened)
  t.strictSame(readdirSync(folder), [])
})

t.test('a download can be given up', async (t) => {
  const stop = new AbortController()
  const { url } = await serve(t, { '/': (response) => response.write('x', () => stop.abort()) })
  await t.rejects(fetched(t, url, LOOPBACK, stop.signal), { name: 'AbortError' })
})
