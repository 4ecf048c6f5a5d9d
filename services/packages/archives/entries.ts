export interface Entry {
  /** As the archive spells it. */
  name: string
  kind: 'file' | 'folder' | 'symlink' | 'hardlink' | 'special'
  size: number
  executable: boolean
  linkTarget?: string
}

export interface Sink {
  write(chunk: Uint8Array): void
  close(): void
}

/** Takes each entry of an archive in turn. It returns a sink if it wants the entry's bytes, and throws to refuse it. */
export type Receiver = (entry: Entry) => Sink | undefined
