/** Where a graph's boxes and arrows go. */
import { graphlib, layout } from "@dagrejs/dagre";

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly label?: string;
  /** One that is direct passes behind the boxes in its way, and moves none of them. */
  readonly kind?: "failure" | "loose" | "direct";
  /** It leads back, so it is drawn to the right of all boxes and moves none of them. Only from top to bottom. */
  readonly isReturn?: boolean;
}

export interface Shape {
  readonly ids: readonly string[];
  readonly arrows: readonly Arrow[];
  readonly direction: "TB" | "LR";
  /** Of each box. */
  readonly width: number;
  readonly height: number;
}

interface Coordinates {
  readonly x: number;
  readonly y: number;
}

/** The point is its label's middle. */
interface Drawn extends Arrow, Coordinates {
  readonly path: string;
}

/** Among more boxes than this, the search for fewer crossings takes too long. */
const MAX_UNTANGLED = 80;

const widthOf = (label = "") => label.length * 6.4;

export function place(shape: Shape) {
  const { ids, arrows, direction, width, height } = shape;
  const graph = new graphlib.Graph({ multigraph: true });
  const ranksep = direction === "TB" ? 22 : 44;
  graph.setGraph({ rankdir: direction, ranksep, nodesep: 16, edgesep: 14, marginx: 2, marginy: 8 });
  // By number, since an id is a user's text and dagre keeps its nodes in plain objects.
  const numbers = new Map(ids.map((id, index) => [id, `n${index}`]));
  for (const number of numbers.values()) graph.setNode(number, { width, height });

  const edges = arrows.flatMap((arrow, index) => {
    const v = numbers.get(arrow.from);
    const w = numbers.get(arrow.to);
    if (v === undefined || w === undefined || arrow.isReturn || arrow.kind === "direct") return [];

    const edge = { v, w, name: `e${index}` };
    const size = arrow.label ? { width: widthOf(arrow.label), height: 14, labelpos: "c" } : {};
    graph.setEdge(edge, { ...size, weight: arrow.kind ? 1 : 20 });
    return { edge, arrow };
  });
  layout(graph, { disableOptimalOrderHeuristic: ids.length > MAX_UNTANGLED });

  const boxes = new Map<string, Coordinates>([...numbers].map(([id, number]) => [id, graph.node(number)]));
  const forward = edges.map(({ edge, arrow }): Drawn => {
    const { points, x, y }: Coordinates & { points: Coordinates[] } = graph.edge(edge);
    return { ...arrow, path: curveThrough(points), x, y };
  });
  const returns = drawReturns(shape, boxes, graph.graph().width ?? 0);
  return {
    size: { width: returns.right, height: graph.graph().height ?? 0 },
    boxes,
    arrows: [...drawDirect(shape, boxes), ...forward, ...returns.drawn].map((arrow, key) => ({ ...arrow, key })),
  };
}

/** Rounds each corner, from the middle of one stretch to the middle of the next. */
function curveThrough(points: readonly Coordinates[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return steps.join("");
}

function drawDirect({ arrows, direction, width, height }: Shape, boxes: ReadonlyMap<string, Coordinates>): Drawn[] {
  const [across, down] = direction === "LR" ? [width / 2, 0] : [0, height / 2];
  return arrows.flatMap((arrow) => {
    const start = boxes.get(arrow.from);
    const end = boxes.get(arrow.to);
    if (arrow.kind !== "direct" || !start || !end) return [];

    const from = `${start.x + across} ${start.y + down}`;
    const to = `${end.x - across} ${end.y - down}`;
    const x = (start.x + end.x) / 2;
    const y = (start.y + end.y) / 2;
    const bends = direction === "LR" ? `${x} ${start.y} ${x} ${end.y}` : `${start.x} ${y} ${end.x} ${y}`;
    return { ...arrow, path: `M${from}C${bends} ${to}`, x, y };
  });
}

const LANE = 22;
const CORNER = 6;

/** The shortest go innermost. Each passes outside those, with their labels, that it shares some height with. */
function drawReturns({ arrows, width }: Shape, boxes: ReadonlyMap<string, Coordinates>, edge: number) {
  const spans = arrows.flatMap((arrow) => {
    const start = boxes.get(arrow.from);
    const end = boxes.get(arrow.to);
    return arrow.isReturn && start && end ? { arrow, start, end, length: Math.abs(start.y - end.y) } : [];
  });

  const taken: { top: number; bottom: number; right: number }[] = [];
  const drawn = spans
    .sort((a, b) => a.length - b.length)
    .map(({ arrow, start, end, length }): Drawn => {
      const offset = length === 0 ? 7 : 16;
      const from = start.y + offset;
      const to = end.y - offset;
      const top = Math.min(from, to);
      const bottom = Math.max(from, to);
      const inner = taken.filter((other) => other.top <= bottom && top <= other.bottom);
      const lane = Math.max(edge, ...inner.map(({ right }) => right)) + LANE;
      taken.push({ top, bottom, right: lane + widthOf(arrow.label) });

      const bend = Math.sign(to - from) * CORNER;
      const out = `M${start.x + width / 2} ${from}H${lane - CORNER}Q${lane} ${from} ${lane} ${from + bend}`;
      const back = `V${to - bend}Q${lane} ${to} ${lane - CORNER} ${to}H${end.x + width / 2}`;
      return { ...arrow, path: out + back, x: lane + 6 + widthOf(arrow.label) / 2, y: (from + to) / 2 };
    });
  return { drawn, right: Math.max(edge, ...taken.map(({ right }) => right + 10)) };
}
