import { type PointerEvent, type ReactNode, useState } from 'react'
import { MOMENT } from '../ui/time.tsx'

/** A value that holds from its time until the next point's. */
type Point = { at: number; value: number }

const [WIDTH, HEIGHT] = [1000, 100]

type Props = { title: string; points: Point[]; from: number; to: number; format: (value: number) => string }

export function StepChart({ title, points, from, to, format }: Props): ReactNode {
  const [pointedAt, setPointedAt] = useState<number>()
  const values = points.map(({ value }) => value)
  const [least, most] = [Math.min(...values), Math.max(...values)]
  const x = (at: number): number => (WIDTH * (at - from)) / (to - from)
  const y = (value: number): number => HEIGHT * (1 - value / (most || 1))
  const line = `${points.map(({ at, value }, index) => (index ? `H${x(at)}V${y(value)}` : `M${x(at)} ${y(value)}`)).join('')}H${WIDTH}`
  const shown = points.findLast(({ at }) => at <= (pointedAt ?? Infinity))

  function point({ clientX, currentTarget }: PointerEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect()
    setPointedAt(from + ((to - from) * (clientX - left)) / width)
  }
  return (
    <figure className="chart">
      <figcaption className="row spread">
        <span>
          {title} <strong>{shown ? format(shown.value) : '–'}</strong>
        </span>
        <span className="caption">{pointedAt ? MOMENT.format(pointedAt) : `peak ${format(most)}`}</span>
      </figcaption>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title} over time: between ${format(least)} and ${format(most)}`}
        onPointerMove={point}
        onPointerLeave={() => setPointedAt(undefined)}
      >
        <path className="grid" d={`M0 0H${WIDTH}M0 ${HEIGHT / 2}H${WIDTH}M0 ${HEIGHT}H${WIDTH}`} />
        <path className="area" d={`${line}V${HEIGHT}H${x(points[0]?.at ?? to)}Z`} />
        <path className="step" d={line} />
        {pointedAt && <path className="grid" d={`M${x(pointedAt)} 0V${HEIGHT}`} />}
      </svg>
      <div className="row spread caption">
        <span>{MOMENT.format(from)}</span>
        <span>now</span>
      </div>
    </figure>
  )
}
