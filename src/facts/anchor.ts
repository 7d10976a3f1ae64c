/** Finds the lines that a reviewer saw. A line's number counts only in the commit that it was given for. */
import { placesOf } from "../basis/compare.ts";
import { memo } from "../basis/memo.ts";
import type { Range } from "../basis/ranges.ts";
import { ABSENT, showsLine, type Version } from "../basis/version.ts";
import { headOf } from "../evidence/stop/start.ts";
import { readInside } from "./files.ts";
import type { Remark } from "./reviews/read.ts";
import type { FactStore } from "./store.ts";

export interface Anchor {
  readonly version: Version;
  readonly range?: Range;
  readonly commit: string | null;
}

const MAX_LINE = 200_000;
/** A quote with fewer letters and digits, such as `return null;`, may stand anywhere by chance. */
const TELLING_LENGTH = 16;

/** Goes by the reviewed commit if git has it, or else by the review's quote. Throws if the place cannot be known. */
export function anchorFinder(factStore: FactStore): (remark: Remark, path: string) => Anchor {
  const { repo, workspace } = factStore;
  const { root } = repo.worktree;
  const git = workspace.git(root);
  const head = headOf(repo) ?? null;
  const commitOf = memo(git.commitOf);
  const presentOf = memo((path: string) => readInside(factStore, path)?.version ?? ABSENT);
  const versionsIn = memo((commit: string) =>
    memo((file: string) => workspace.versionAt(file, git.contents([{ commit, file }])[0])),
  );

  return (remark, path) => {
    const { lines, commit: named, quoted } = remark;
    const commit = named && commitOf(named);
    if (commit) {
      const version = versionsIn(commit)(`${root}/${path}`);
      const range = lines && quoted ? placeIn(version, lines, remark, true) : lines;
      if (has(version, range) && (range || !lines)) return { version, range, commit };
    }

    const present = presentOf(path);
    if (lines && quoted) {
      const range = placeIn(present, lines, remark, named === undefined);
      return range ? { version: present, range, commit: head } : { ...quoteAlone(path, lines, remark), commit: head };
    }

    if (named !== undefined && !commit)
      throw new Error(`it quotes nothing, and git lacks its commit ${named.slice(0, 9)}. Fetch that, and import again`);
    if (present.hash === ABSENT.hash) throw new Error("there is no such file");
    if (!has(present, lines)) throw new Error(`the file has only ${present.lines.length} lines`);
    return { version: present, range: lines, commit: head };
  };

  /** The lines have changed already, so a version that has only them stands for what the reviewer saw. */
  function quoteAlone(path: string, { from }: Range, { quoted = [], above = [] }: Remark): Omit<Anchor, "commit"> {
    const context = placesOf(quoted, presentOf(path).lines, 1, showsLine).length > 0 ? above : [];
    const start = Math.max(1, Math.min(from, MAX_LINE) - context.length);
    const all = [...context, ...quoted];
    const version = workspace.versionAt(`${root}/${path}`, `${"\n".repeat(start - 1)}${all.join("\n")}\n`);
    return { version, range: { from: start, to: start + all.length - 1 } };
  }
}

function has({ hash, lines }: Version, range: Range | undefined): boolean {
  return hash !== ABSENT.hash && (range?.to ?? 0) <= lines.length;
}

/**
 * Where a version has the quote, below most of the lines that were above it. Undefined if nowhere. `isNumbered` says
 * that the remark's line numbers are for this version.
 */
function placeIn({ lines }: Version, given: Range, remark: Remark, isNumbered: boolean): Range | undefined {
  const { quoted = [], above = [] } = remark;
  const places = placesOf(quoted, lines, Infinity, showsLine);
  if (isNumbered && places.some(({ from }) => from === given.from)) return given;

  const weightOf = (texts: readonly string[]) => texts.join("").replace(/[^\p{L}\p{N}]/gu, "").length;
  const shared = ({ from }: Range) => {
    const near = lines.slice(Math.max(0, from - 1 - 2 * above.length), from - 1);
    const inPlace = above.filter((text, index) => showsLine(text, lines[from - 1 - above.length + index] ?? "\0"));
    return weightOf(inPlace) + weightOf(above.filter((text) => near.some((line) => showsLine(text, line))));
  };
  const best = places.reduce((most, place) => Math.max(most, shared(place)), 0);
  const [place, ...others] = places.filter((each) => shared(each) === best);

  const isLikely = best >= weightOf(above) || (places.length === 1 && weightOf(quoted) >= TELLING_LENGTH);
  if (!place || !isLikely) return undefined;
  if (others.length === 0) return place;
  throw new Error(`its text stands ${places.length} times in the file. Fetch the reviewed commit, and import again`);
}
