/** Draws a run's timeline, for a page or for a terminal. */
import { plain } from "../text/plain.ts";
import type { Mark, Moment } from "./run.ts";

const HEIGHT = 150;
const TOP = 20;
const BOTTOM = 126;

export const TIMELINE_STYLE = `
.timeline { display: block; width: 100%; height: auto; font-size: 12px }
.timeline text { fill: currentColor; opacity: .75 }
:is(.timeline, .key) .context { --ink: #8aa4c866 }
:is(.timeline, .key) .stale { --ink: #e0803acc }
:is(.timeline, .key) .collected { --ink: #2a9d6f }
:is(.timeline, .key) .allow { --ink: #8b929c }
:is(.timeline, .key) .reuse { --ink: #3b82f6 }
:is(.timeline, .key) .nudge { --ink: #b062d8 }
:is(.timeline, .key) .hold { --ink: #e5484d }
.timeline :is(path, circle) { fill: var(--ink) }
.timeline path.collected { fill: none; stroke: var(--ink); stroke-width: 2 }
.key span { margin-right: 1rem; white-space: nowrap }
.key i { display: inline-block; width: .8em; height: .8em; margin-right: .35em; background: var(--ink) }
.key :is(.allow, .reuse, .nudge, .hold) { border-radius: 50% }`;

/** Makes one element of the drawing: as text for a file, or as a node for a live page. A child that is a string is text. */
export type Pen<Element> = (
  tag: string,
  attributes: Readonly<Record<string, string | number>>,
  ...children: (Element | string)[]
) => Element;

/** A live context knows only its size. */
type Point = Pick<Moment, "size"> & Partial<Moment>;

/** At most `count` moments: of each stretch of steps, the one with the largest context. */
function thinned(moments: readonly Point[], count: number): Point[] {
  const kept: Point[] = [];
  moments.forEach((moment, index) => {
    const at = moments.length > count ? Math.floor((index * count) / moments.length) : index;
    if (moment.size >= (kept[at]?.size ?? 0)) kept[at] = moment;
  });
  return kept;
}

const peakOf = (moments: readonly Point[]) => Math.max(1, ...moments.map(({ size }) => size));

interface Course {
  readonly moments: readonly Point[];
  readonly marks: readonly Omit<Mark, "settled">[];
  /** The step of the first moment. */
  readonly first?: number;
}

export function drawTimeline<Element>(pen: Pen<Element>, { moments, marks, first = 1 }: Course, width = 960): Element {
  const shown = thinned(moments, width / 2);
  const peak = peakOf(shown);
  const across = (index: number) => (((index + 1) / shown.length) * width).toFixed(1);
  const up = (size = 0) => (BOTTOM - (Math.min(size, peak) / peak) * (BOTTOM - TOP)).toFixed(1);
  const line = (key: keyof Moment) =>
    `M0 ${BOTTOM}${shown.map((moment, index) => `V${up(moment[key])}H${across(index)}`).join("")}`;

  const paths = [
    { class: "context", d: `${line("size")}V${BOTTOM}Z` },
    { class: "stale", d: `${line("stale")}V${BOTTOM}Z` },
    ...(shown.some(({ collected }) => collected !== undefined) ? [{ class: "collected", d: line("collected") }] : []),
  ];
  const dots = marks.map(({ step, verdict, call, reason }) => {
    const title = pen("title", {}, plain(`Step ${step}, ${verdict}: ${call} (${reason})`, 400));
    const x = Math.min(width - 5, Math.max(5, ((step - first + 0.5) / moments.length) * width));
    return pen("circle", { class: verdict, cx: x.toFixed(1), cy: BOTTOM + 12, r: 5 }, title);
  });
  const label = `${moments.length} steps, up to ${peak.toLocaleString("en")} characters`;
  const frame = { class: "timeline", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label };
  return pen("svg", frame, pen("text", { y: 12 }, label), ...paths.map((path) => pen("path", path)), ...dots);
}

const BARS = "▁▂▃▄▅▆▇█";

/** The context's size over a run, in at most `width` characters. */
export function sparkline(moments: readonly Moment[], width: number): string {
  const shown = thinned(moments, width);
  const peak = peakOf(shown);
  return shown.map(({ size }) => BARS.charAt(Math.max(0, Math.ceil((size / peak) * BARS.length) - 1))).join("");
}
