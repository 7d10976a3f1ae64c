import { type Batch, createBatch, pour } from "./batch.ts";
import { indentOf, type RunnerReader } from "./runner.ts";
import { record, type Tally } from "./tally.ts";
import { addDiagnostic, type Point, parsePoint, tallyPoint } from "./tap-point.ts";

const VERSION = /^TAP version \d+\s*$/;
const PLAN = /^1\.\.(\d{1,9})\s*(#|$)/;
const MAX_INDENT = 128;
const NO_CASES = createBatch();

export interface TapReader extends RunnerReader {
  /** After `end`: whether a stream stopped without a plan, or short of it. */
  isCutOff(): boolean;
}

interface Stream {
  /** Whether a version or a plan has shown that this is TAP. Until then its cases wait in `levels`. */
  isTap: boolean;
  plan?: number;
  points: number;
  /** Whether an indented plan has shown that the indented points are subtests. */
  hasSubplan?: boolean;
  /** The cases at each indent that wait for their parent. */
  readonly levels: Map<number, Batch>;
  /** The points whose braces are open, by indent. */
  readonly parents: Map<number, Point>;
}

function createStream(isTap: boolean, plan?: number): Stream {
  return { isTap, plan, points: 0, levels: new Map(), parents: new Map() };
}

export function tap(tally: Tally): TapReader {
  let stream = createStream(false);
  /** The latest point, which a YAML block may still follow. */
  let held: Point | undefined;
  let yamlIndent: number | undefined;
  let afterPoint = false;
  let cutOff = false;

  function level(indent: number): Tally {
    if (indent === 0 && stream.isTap) return tally;

    const batch = stream.levels.get(indent) ?? createBatch();
    stream.levels.set(indent, batch);
    return batch;
  }

  function takeDeeperThan(indent: number): Batch {
    let taken: Batch | undefined;
    for (const [each, batch] of stream.levels) {
      if (each <= indent) continue;

      taken ??= createBatch();
      pour(batch, taken);
      stream.levels.delete(each);
    }
    return taken ?? NO_CASES;
  }

  function settle(point: Point): void {
    tallyPoint(point, level(point.indent), takeDeeperThan(point.indent));
  }

  function release(): void {
    if (held?.braced) stream.parents.set(held.indent, held);
    else if (held) settle(held);
    held = undefined;
  }

  /** Settles the points in braces at this indent or deeper, innermost first. */
  function closeBraces(indent: number): void {
    release();
    for (const [each, parent] of [...stream.parents].reverse()) {
      if (each < indent) continue;

      stream.parents.delete(each);
      settle(parent);
    }
  }

  function restart(next: Stream): void {
    release();
    const { isTap, plan, points, parents, levels } = stream;
    if (isTap || points > 0) cutOff ||= plan === undefined || points < plan || parents.size > 0;

    closeBraces(0);
    if (isTap && levels.size > 0) pour(takeDeeperThan(-1), tally);
    stream = next;
  }

  function onPlan(plan: number): void {
    closeBraces(0);
    const endsStream = stream.plan === undefined && (stream.isTap || stream.points === plan);
    if (!endsStream) {
      restart(createStream(true, plan));
      return;
    }

    pour(takeDeeperThan(-1), tally);
    stream.isTap = true;
    stream.plan = plan;
  }

  function onPoint(point: Point): void {
    closeBraces(point.indent);
    const isFull = stream.points >= (stream.plan ?? Infinity);
    const isExtra = point.indent === 0 && point.number === stream.points + 1;
    const startsOver = point.indent === 0 && point.number === 1 && stream.points > 0 && !stream.isTap;
    if ((isFull && !isExtra && stream.parents.size === 0) || startsOver) restart(createStream(false));

    if (point.indent === 0 && stream.points === 0 && !stream.isTap && !stream.hasSubplan) stream.levels.clear();
    if (point.indent === 0) stream.points += 1;
    held = point;
    afterPoint = true;
  }

  function onBailOut(): void {
    stream.isTap = true;
    stream.plan = 0;
    stream.points = 0;
    closeBraces(0);
    restart(createStream(false));
    record(tally, { name: "Bail out!", outcome: "broken" });
  }

  /** False for a line that is not part of the block, as follows one that was never closed. */
  function inYaml(text: string, indent: number, blockIndent: number): boolean {
    const isOutside = indent < blockIndent && indent < text.length;
    if (isOutside || (indent === blockIndent && text.trim() === "...")) yamlIndent = undefined;
    else if (held && indent === blockIndent) addDiagnostic(held, text.trim());
    return !isOutside;
  }

  function statement(text: string, indent: number): void {
    const first = text[indent];

    if ((first === "o" || first === "n") && indent <= MAX_INDENT) {
      const point = parsePoint(text.slice(indent), indent);
      if (point) onPoint(point);
    } else if (first === "}" && (held?.braced || stream.parents.has(indent)) && text.trim() === "}") {
      closeBraces(indent);
    } else if (first === "{" && held?.indent === indent && text.trim() === "{") {
      held.braced = true;
    } else if (first === "1") {
      const plan = PLAN.exec(text.slice(indent))?.[1];
      if (plan !== undefined && indent === 0) onPlan(Number(plan));
      else if (plan !== undefined) stream.hasSubplan = true;
    } else if (first === "T" && VERSION.test(text)) {
      restart(createStream(true));
    } else if (first === "B" && text.startsWith("Bail out!", indent)) {
      onBailOut();
    }
  }

  return {
    line(text) {
      const indent = indentOf(text);
      const startsYaml = afterPoint && indent > 0 && text.trim() === "---";
      afterPoint = false;

      // A brace before a YAML block is part of the title.
      if (startsYaml && held) held.braced = false;

      if (startsYaml) yamlIndent = indent;
      else if (yamlIndent === undefined || !inYaml(text, indent, yamlIndent)) statement(text, indent);
      return yamlIndent !== undefined;
    },
    end: () => restart(createStream(false)),
    isCutOff: () => cutOff,
  };
}
