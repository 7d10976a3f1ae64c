import type { Batch } from "./batch.ts";
import { type CaseOutcome, joinName, record, type Tally } from "./tally.ts";

const POINT = /^(not )?ok(?: +(\d{1,9}))?(?: +(?:- |-$)?|$)/;
const DIRECTIVE = /(?:^|\s)#\s*(?:(skip\w*|todo)\b|time=)/i;
const LOCATION = /^location: ['"](.+):\d+:\d+['"]$/;
const TEST_FILE = /^\S+\.(test|spec)\.[cm]?[jt]sx?$/;

/** An "ok" or "not ok" line, with what its YAML block adds. */
export interface Point {
  readonly indent: number;
  readonly number: number | undefined;
  readonly title: string;
  readonly outcome: CaseOutcome;
  /** Whether its subtests follow in braces. Otherwise they came before it. */
  braced: boolean;
  isSuite?: boolean;
  file?: string;
}

export function parsePoint(text: string, indent: number): Point | undefined {
  const [head, not, number] = POINT.exec(text) ?? [];
  if (head === undefined || text.startsWith("ok  \t")) return undefined;

  const rest = text.slice(head.length).trimEnd();
  const directive = DIRECTIVE.exec(rest);
  const description = rest.slice(0, directive?.index).trim();
  const verdict = not ? "failed" : "passed";

  return {
    indent,
    number: number === undefined ? undefined : Number(number),
    title: description.replace(/\\([\\#])/g, "$1"),
    outcome: directive?.[1] ? "skipped" : verdict,
    braced: rest.endsWith(" {"),
  };
}

export function addDiagnostic(point: Point, text: string): void {
  if (text === "type: 'suite'") point.isSuite = true;
  point.file ??= LOCATION.exec(text)?.[1];
}

/** A point with subtests counts only for a failure that none of them explains. */
export function tallyPoint(point: Point, tally: Tally, subtests: Batch): void {
  const { passed, failed, skipped } = subtests.counts;
  const isLeaf = passed + failed + skipped === 0;
  const title = point.braced && !isLeaf ? point.title.replace(/ \{$/, "") : point.title;
  const file = point.indent === 0 && point.file !== title ? point.file : undefined;

  // Only a failure has a location, and a passing test's name must not depend on its neighbours.
  for (const { name, outcome } of subtests.cases) {
    tally.name({ name: joinName(outcome === "failed" ? file : undefined, title, name), outcome });
  }
  tally.count(subtests.counts);

  if (point.outcome !== "failed") {
    if (isLeaf && !point.isSuite) record(tally, { name: title, outcome: point.outcome });
  } else if (isLeaf && point.indent === 0 && namesFile(point)) {
    record(tally, { name: title, outcome: "broken" });
  } else if (failed === 0) {
    record(tally, { name: joinName(file, title), outcome: "failed" });
  }
}

function namesFile({ title, file }: Point): boolean {
  return file === undefined ? TEST_FILE.test(title) : file === title || file.endsWith(`/${title}`);
}
