import { useQueryClient } from '@tanstack/react-query'
import { useEffect, useReducer, useState, useSyncExternalStore } from 'react'
import type { Client, Event, Execution, Progress } from '../../client/index.ts'
import { useAccess } from '../api/access.ts'
import { isRefusal } from '../api/queries.ts'
import { Journal } from './journal.ts'

const RETRY_MS = 500

/** Goes on from the same event when the line breaks. A refusal ends it: the page's other reads meet it too, and tell. */
async function* progressOf(client: Client, id: string, journal: Journal, signal: AbortSignal): AsyncIterable<Progress> {
  while (!signal.aborted) {
    try {
      yield* client.executions.follow(id, journal.lines.length, signal)
    } catch (error) {
      if (isRefusal(error)) return
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
  }
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener('visibilitychange', notify)
  return () => document.removeEventListener('visibilitychange', notify)
}

type Following = {
  journal: Journal
  /** The manager has sent its first batch, if only an empty one. */
  isLoaded: boolean
  /** What a worker could not store. */
  trouble: string | undefined
}

export function useFollowing({ id, ended_at }: Execution): Following {
  const { client } = useAccess()
  const queries = useQueryClient()
  const [journal] = useState(() => new Journal())
  const [trouble, setTrouble] = useState<string>()
  const [draws, redraw] = useReducer((count: number) => count + 1, 0)
  // A browser has six connections to a host, for all of its tabs.
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden)

  useEffect(() => {
    const stop = new AbortController()
    let frame = 0
    function draw(events: Event[]): void {
      journal.add(events)
      if (events.length > 0) setTrouble(undefined)
      cancelAnimationFrame(frame)
      frame = requestAnimationFrame(redraw)
    }
    async function follow(): Promise<void> {
      for await (const progress of progressOf(client, id, journal, stop.signal)) {
        if (stop.signal.aborted) return
        if ('ended' in progress) return void queries.setQueryData(['execution', id], progress.ended)
        if ('trouble' in progress) setTrouble(progress.trouble)
        else draw(progress.events)
      }
    }
    if (isVisible) void follow()
    return () => stop.abort()
    // A resume changes `ended_at`, and there is then more to follow.
  }, [client, queries, id, journal, isVisible, ended_at])

  return { journal, trouble, isLoaded: draws > 0 }
}
