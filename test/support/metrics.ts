/** The sum of a metric's samples that have these labels, or undefined if there is none. */
export function valueIn(exposition: string, name: string, labels: Record<string, string> = {}): number | undefined {
  const values = exposition
    .split('\n')
    .filter((line) => line.startsWith(`${name} `) || line.startsWith(`${name}{`))
    .filter((line) => Object.entries(labels).every(([label, value]) => line.includes(`${label}="${value}"`)))
    .map((line) => Number(line.split(' ').at(-1)))
  return values.length > 0 ? values.reduce((sum, value) => sum + value) : undefined
}

export async function ask(url: string) {
  const response = await fetch(url, { headers: { connection: 'close' } })
  return { status: response.status, text: await response.text() }
}
