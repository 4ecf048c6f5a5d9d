import { ChevronLeft, ChevronRight } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import type { Client, Query } from '../../client/index.ts'
import { useRead } from '../api/queries.ts'
import { useParameter } from './address.ts'
import { Empty, Loaded } from './states.tsx'
import { Table } from './table.tsx'

const PAGE_SIZE = 50

type Paging = { offset: number; size: number; turnTo: (offset: number) => void }

/** `name` tells the lists of one view apart in its URL. */
export function usePaging(name: string, size = PAGE_SIZE): Paging {
  const [page, setPage] = useParameter(`${name}-page`)
  const offset = (/^[1-9]\d{0,8}$/.test(page) ? Number(page) - 1 : 0) * size
  return { offset, size, turnTo: (next) => setPage(next > 0 ? String(next / size + 1) : '') }
}

export function Pager({ paging: { offset, size, turnTo }, total }: { paging: Paging; total: number }): ReactNode {
  if (offset === 0 && total <= size) return null
  const last = Math.max(Math.ceil(total / size) - 1, 0) * size
  return (
    <div className="row end pager">
      <span className="muted">
        {offset < total ? `${offset + 1}–${Math.min(offset + size, total)}` : 'None'} of {total.toLocaleString('en')}
      </span>
      <button
        type="button"
        aria-label="Previous page"
        disabled={offset === 0}
        onClick={() => turnTo(Math.min(offset - size, last))}
      >
        <ChevronLeft />
      </button>
      <button type="button" aria-label="Next page" disabled={offset >= last} onClick={() => turnTo(offset + size)}>
        <ChevronRight />
      </button>
    </div>
  )
}

export function Search({
  label,
  value,
  onChange,
}: {
  label: string
  value: string
  onChange: (text: string) => void
}): ReactNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  )
}

type Shown<Row> = Omit<ComponentProps<typeof Table<Row>>, 'rows'> & {
  /** What to say when there is nothing at all. */
  empty: ReactNode
  /** The label of its search box, if it has one. */
  search?: string
  /** How many rows make a page. */
  size?: number
}

type Window = { paging: Paging; wanted: string; setWanted: (text: string) => void }

function useWindow({ label, size }: { label: string; size?: number }): Window {
  const name = label.toLowerCase().replaceAll(' ', '-')
  const [wanted, setWanted] = useParameter(`${name}-search`, `${name}-page`)
  return { paging: usePaging(name, size), wanted, setWanted }
}

function Rows<Row>(props: Shown<Row> & Window & { rows: Row[]; total: number; isStale?: boolean }): ReactNode {
  const { paging, wanted, setWanted, search, empty, total, isStale, ...table } = props
  if (total === 0 && !wanted && !isStale) return empty
  return (
    <div className="listing">
      {search && <Search label={search} value={wanted} onChange={setWanted} />}
      {total > 0 ? <Table {...table} /> : <Empty>Nothing matches. Try a shorter search.</Empty>}
      <Pager paging={paging} total={total} />
    </div>
  )
}

type ListingProps<Row> = Shown<Row> & {
  query: Query
  list: (client: Client, query: Query) => Promise<{ items: Row[]; metadata: { pagination: { total: number } } }>
  isBusy?: (row: Row) => boolean
}

/** A list that the manager pages and searches. */
export function Listing<Row>({ query, list, isBusy, ...shown }: ListingProps<Row>): ReactNode {
  const window = useWindow(shown)
  const { paging, wanted } = window
  const asked = { ...query, _size: paging.size, _offset: paging.offset, _search: wanted.trim() || undefined }
  const read = useRead([shown.label, asked], (client) => list(client, asked), {
    keepsLast: true,
    isBusy: ({ items }) => items.some((row) => isBusy?.(row)),
  })
  return (
    <Loaded read={read}>
      {({ items, metadata }) => (
        <Rows {...shown} {...window} rows={items} total={metadata.pagination.total} isStale={read.isPlaceholderData} />
      )}
    </Loaded>
  )
}

/** A list that is here whole. */
export function LocalListing<Row>(props: Shown<Row> & { rows: Row[]; textOf?: (row: Row) => string }): ReactNode {
  const { rows, textOf, ...shown } = props
  const window = useWindow(shown)
  const { offset, size } = window.paging
  const wanted = window.wanted.trim().toLowerCase()
  const matches = textOf ? rows.filter((row) => textOf(row).toLowerCase().includes(wanted)) : rows
  return <Rows {...shown} {...window} rows={matches.slice(offset, offset + size)} total={matches.length} />
}
