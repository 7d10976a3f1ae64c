/** The one place that decides whether something still holds. */
import { type Hunk, hunksBetween, shiftAt, touches } from "./hunks.ts";
import type { Range } from "./ranges.ts";
import { type Difference, differences, type Files, type Tree } from "./tree.ts";
import type { Version } from "./version.ts";

/** Lines of a file: what an observation, or a fact's citation, rests on. Their present is the file's version. */
interface LinesBasis {
  readonly kind: "lines";
  readonly version: Version;
  readonly range: Range;
}

/** Files of a worktree: what a receipt, a milestone or an approval rests on. */
interface FilesBasis {
  readonly kind: "files";
  readonly tree: Tree;
  /** Whether a change matters to it. By default each does. */
  readonly restsOn?: (change: Difference) => boolean;
}

/** A probe's reading, a check's result, a declared version, or a digest of content that was not kept. */
interface ValueBasis {
  readonly kind: "value";
  readonly value: string;
}

/** The content that something rested on. */
export type Basis = LinesBasis | FilesBasis | ValueBasis;

export type Freshness =
  /** `moved`: how far lines have moved in their file. */
  | { readonly status: "current"; readonly moved: number }
  /** What changed: `hunks` of lines, or `files`. */
  | { readonly status: "stale"; readonly hunks: readonly Hunk[]; readonly files: readonly string[] }
  | { readonly status: "unknown" };

const CURRENT: Freshness = { status: "current", moved: 0 };
const STALE = { status: "stale", hunks: [], files: [] } as const;
const UNKNOWN: Freshness = { status: "unknown" };

/** Whether a basis still holds. The caller gathers the present, which is undefined where it could not be had. */
export function compare(basis: LinesBasis, present: Version | undefined): Freshness;
export function compare(basis: FilesBasis, present: Files | undefined): Freshness;
export function compare(basis: ValueBasis, present: string | undefined): Freshness;
export function compare(basis: Basis, present: Version | Files | string | undefined): Freshness {
  if (present === undefined) return UNKNOWN;
  if (typeof present === "string") return basis.kind === "value" && basis.value === present ? CURRENT : STALE;
  if (basis.kind === "files" && "tree" in present) return compareFiles(basis, present);
  return basis.kind === "lines" && "lines" in present ? compareLines(basis, present) : UNKNOWN;
}

function compareFiles({ tree, restsOn }: FilesBasis, present: Files): Freshness {
  const changes = differences(tree, present);
  if (!changes) return UNKNOWN;

  const files = (restsOn ? changes.filter(restsOn) : changes).map(([path]) => path);
  return files.length === 0 ? CURRENT : { ...STALE, files };
}

/** A shorter block could turn up elsewhere by chance. */
export const MIN_RELOCATED_LINES = 3;

function compareLines({ version, range }: LinesBasis, present: Version): Freshness {
  const all = hunksBetween(version, present);
  const hunks = all.filter((hunk) => touches(hunk, range, version.lines.length));
  if (hunks.length === 0) return { status: "current", moved: shiftAt(range.from, all) };

  const moved = hunks.some((hunk) => hunk.removed > 0) ? relocation(version, range, present) : undefined;
  return moved === undefined ? { ...STALE, hunks } : { status: "current", moved };
}

/** How far a block was moved, if it stands exactly once in each version. */
function relocation(version: Version, range: Range, present: Version): number | undefined {
  const block = version.lines.slice(range.from - 1, range.to);
  if (block.length < MIN_RELOCATED_LINES || block.length === version.lines.length) return undefined;

  const [place, ...others] = placesOf(block, present.lines, 2);
  if (!place || others.length > 0 || placesOf(block, version.lines, 2).length > 1) return undefined;
  return place.from - range.from;
}

/** The first `limit` places at which `lines` have the block. */
export function placesOf(
  block: readonly string[],
  lines: readonly string[],
  limit: number,
  isSame = (own: string, line: string) => own === line,
): Range[] {
  const places: Range[] = [];
  for (let start = 0; start + block.length <= lines.length && places.length < limit; start++) {
    if (block.every((own, offset) => isSame(own, lines[start + offset] ?? "")))
      places.push({ from: start + 1, to: start + block.length });
  }
  return places;
}
