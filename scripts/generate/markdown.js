export const code = (text) => `\`${text}\``

/** Text that was written for a terminal. */
export const prose = (text) => text.replaceAll(/`[^`]*`|[<*]/g, (part) => (part.length > 1 ? part : `\\${part}`))

export function table(heads, rows) {
  const line = (cells) => `| ${cells.map((cell) => String(cell ?? '').replaceAll('|', '\\|')).join(' | ')} |`
  return [heads, heads.map(() => '---'), ...rows].map(line).join('\n')
}

export function page(title, source, ...blocks) {
  const parts = [`<!-- Made from ${source} by \`npm run generate\`. -->`, `# ${title}`, ...blocks.flat(Infinity)]
  return `${parts.filter(Boolean).join('\n\n')}\n`
}
