// Archives that leave their folder or explode, each with words of the refusal that it must get.
import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { tar, tarGz, tarGzOfZeros, tarHeader, zip } from './archives.ts'

const MAIN = { name: 'blueprint.yaml', content: 'text' }
const link = (name: string, linkpath: string) => ({ name, type: 'SymbolicLink', linkpath })

export const HOSTILE_ARCHIVES: Record<string, { bytes: () => Buffer; refusal: string }> = {
  'a path that climbs': { bytes: () => tarGz(MAIN, { name: 'a/../../x' }), refusal: "'a/../../x' leaves" },
  'an absolute path': { bytes: () => tar(MAIN, { name: '/tmp/x' }), refusal: "'/tmp/x' leaves" },
  'a Windows path that climbs': { bytes: () => zip(MAIN, { name: '..\\x' }), refusal: "'..\\x' leaves" },
  'a drive letter': { bytes: () => zip(MAIN, { name: 'C:\\x' }), refusal: "'C:\\x' leaves" },
  'a link to an absolute path': { bytes: () => tarGz(MAIN, link('x', '/tmp')), refusal: "'x' is a link to '/tmp'" },
  'a link that climbs': { bytes: () => tarGz(MAIN, link('a/x', '../..')), refusal: "'a/x' is a link to '../..'" },
  'a link out of the top folder': {
    bytes: () => tarGz({ name: 'top/a' }, link('top/x', '..')),
    refusal: "'top/x' is a link to '..'",
  },
  'a link that climbs through another': {
    bytes: () => tarGz(MAIN, link('a/up', '..'), link('x', 'a/up/..')),
    refusal: "'x' is a link to 'a/up/..'",
  },
  'a file behind a link': {
    bytes: () => tarGz(MAIN, link('x', '.'), { name: 'x/y' }),
    refusal: "'x/y' needs 'x' to be a folder",
  },
  'a link in a zip': {
    bytes: () => zip(MAIN, { name: 'x', content: '../y', mode: 0o120777 }),
    refusal: "'x' is a link to '../y'",
  },
  'a hard link that climbs': {
    bytes: () => tarGz(MAIN, { name: 'x', type: 'Link', linkpath: '../y' }),
    refusal: "'x' leaves",
  },
  'a named pipe': { bytes: () => tarGz(MAIN, { name: 'x', type: 'FIFO' }), refusal: "'x' is not a file, a folder" },
  'folders that nest without end': { bytes: () => zip({ name: 'a/'.repeat(101) }), refusal: 'at most 100 levels' },
  'entries without end': {
    bytes: () => Buffer.concat(Array(1000).fill(gzipSync(Buffer.concat(Array(1000).fill(tarHeader({ name: 'x' })))))),
    refusal: "'x' takes it past the limit of 50000 entries",
  },
  'one file of 5 GB of zeros': { bytes: () => tarGzOfZeros(1, 5000), refusal: "'zeros-0' takes it past" },
  'a hundred files of 200 MB of zeros': { bytes: () => tarGzOfZeros(100, 200), refusal: "'zeros-1' unpacks past" },
  'a bzip2 bomb': {
    bytes: () => readFileSync(new URL('../services/packages/fixtures/bomb.tar.bz2', import.meta.url)),
    refusal: "'zeros-3' unpacks past",
  },
  'a zip bomb': { bytes: () => zip(MAIN, { name: 'x', size: 2 ** 31 }), refusal: "'x' takes it past 256 MB" },
  'a bomb after the last entry': {
    bytes: () => Buffer.concat([tarGz(MAIN), tarGzOfZeros(1, 100)]),
    refusal: 'that belong to no entry',
  },
  'a bomb that is compressed twice': { bytes: () => gzipSync(tarGzOfZeros(1, 1000)), refusal: 'compressed twice' },
}
