/** Boxes and arrows. The boxes are ordinary elements, over a drawing of the arrows. */
import { useId, useMemo } from "react";
import { Link } from "wouter";
import { place, type Shape } from "./layout.ts";
import { toneOf } from "./text.tsx";
import { useIsWide } from "./width.ts";

export interface Box {
  readonly id: string;
  readonly label: string;
  readonly state: string;
  readonly note?: string;
  readonly href?: string;
  /** For what is not of the graph's main kind, such as evidence among facts. */
  readonly isRound?: boolean;
}

interface Props extends Omit<Shape, "ids"> {
  readonly label: string;
  readonly boxes: readonly Box[];
}

/** Two of these fit side by side on a phone. */
const NARROW = { direction: "TB", width: 168 };

export function Graph({ label, boxes, ...wanted }: Props) {
  const id = useId();
  const isWide = useIsWide();
  const given = isWide ? wanted : { ...wanted, ...NARROW };
  // The layout stays for as long as only states change.
  const shape = JSON.stringify({ ...given, ids: boxes.map((box) => box.id) });
  const placed = useMemo(() => place(JSON.parse(shape)), [shape]);
  const { width, height } = given;
  const labels = new Map(boxes.map((box) => [box.id, box.label]));

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and must do so by keyboard too
    <figure className={`graph ${height > 60 ? "roomy" : ""}`} aria-label={label} tabIndex={0}>
      <div style={placed.size}>
        <svg {...placed.size} aria-hidden="true">
          {["", "failure", "direct"].map((kind) => (
            <marker key={kind} id={id + kind} className={kind} {...ARROWHEAD}>
              <path d="M0 0L8 4L0 8Z" />
            </marker>
          ))}
          {placed.arrows.map(({ key, kind, path, label, x, y }) => (
            <g key={key} className={kind}>
              <path d={path} markerEnd={kind === "loose" ? undefined : `url(#${id}${kind ?? ""})`} />
              {label && (
                <text x={x} y={y}>
                  {label}
                </text>
              )}
            </g>
          ))}
        </svg>
        <ul>
          {boxes.map((box) => {
            const { x = 0, y = 0 } = placed.boxes.get(box.id) ?? {};
            const leaving = placed.arrows.filter(({ from }) => from === box.id);
            return (
              <li
                key={box.id}
                className={`${toneOf(box.state)} is-${box.state} ${box.isRound ? "round" : ""}`}
                style={{ left: x - width / 2, top: y - height / 2, width, height }}
                title={[box.label, box.note].filter(Boolean).join("\n")}
              >
                {box.href ? <Link href={box.href}>{box.label}</Link> : <strong>{box.label}</strong>}
                <small>{[box.state, box.note].filter(Boolean).join(" · ")}</small>
                <span className="unseen">
                  {leaving.map(({ to, label = "leads to" }) => `${label}: ${labels.get(to)}. `).join("")}
                </span>
              </li>
            );
          })}
        </ul>
      </div>
    </figure>
  );
}

const ARROWHEAD = { markerWidth: 8, markerHeight: 8, refX: 8, refY: 4, orient: "auto", markerUnits: "userSpaceOnUse" };
