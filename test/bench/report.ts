// What every benchmark prints: a table, or with --json the rows themselves.

/** `target` and `met` are null for a figure that is only reported. */
export type Row = { name: string; value: number; unit: string; target: string | null; met: boolean | null }

const rounded = (value: number) => Number(value.toPrecision(3))

export const figure = (name: string, value: number, unit: string): Row => ({
  name,
  value: rounded(value),
  unit,
  target: null,
  met: null,
})

export const atMost = (name: string, value: number, unit: string, limit: number): Row => ({
  ...figure(name, value, unit),
  target: `<= ${rounded(limit)}`,
  met: value <= limit,
})

export const atLeast = (name: string, value: number, unit: string, limit: number): Row => ({
  ...figure(name, value, unit),
  target: `>= ${rounded(limit)}`,
  met: value >= limit,
})

export function report(rows: Row[]) {
  if (process.argv.includes('--json')) return console.log(JSON.stringify(rows, null, 2))
  const verdict = (met: boolean | null) => (met === null ? '' : met ? 'met' : 'MISSED')
  const lines = [
    ['name', 'value', 'unit', 'target', ''],
    ...rows.map(({ name, value, unit, target, met }) => [
      name,
      String(value),
      unit,
      String(target ?? ''),
      verdict(met),
    ]),
  ]
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)))
  for (const line of lines) {
    const cells = line.map((cell, column) =>
      column === 1 ? cell.padStart(widths[column]) : cell.padEnd(widths[column]),
    )
    console.log(cells.join('  ').trimEnd())
  }
}
