/** Finds the lines that a reviewer saw. A line's number counts only in the commit that it was given for. */
import { placesOf } from "../basis/compare.ts";
import { memo } from "../basis/memo.ts";
import type { Range } from "../basis/ranges.ts";
import { ABSENT, showsLine, type Version } from "../basis/version.ts";
import { headOf } from "../evidence/stop/start.ts";
import { readInside } from "./files.ts";
import { quotedIn } from "./quoting.ts";
import { HEADING } from "./reviews/diff-hunk.ts";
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
/** Git cuts a hunk's heading off after this many characters. */
const MAX_HEADING = 80;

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
      const range = lines && quoted ? placeInReviewed(path, version, lines, remark) : lines;
      if (has(version, range) && (range || !lines)) return { version, range, commit };
    }

    const present = presentOf(path);
    if (lines && quoted) {
      const range = placeIn(path, present, lines, remark);
      return range ? { version: present, range, commit: head } : { ...quoteAlone(path, lines, remark), commit: head };
    }

    if (named !== undefined && !commit)
      throw new Error(`it quotes nothing, and git lacks its commit ${named.slice(0, 9)}. Fetch that, and import again`);
    if (present.hash === ABSENT.hash) throw new Error("there is no such file");
    if (!has(present, lines)) throw new Error(`the file has only ${present.lines.length} lines`);
    return { version: present, range: lines, commit: head };
  };

  /** The lines have changed already, so a version that has only them stands for what the reviewer saw. */
  function quoteAlone(path: string, { from }: Range, remark: Remark): Omit<Anchor, "commit"> {
    const { quoted = [], above = [], heading = "" } = remark;
    // With as little around them as keeps other lines from passing for them.
    const isElsewhere = (lines: readonly string[]) =>
      placesOf([...lines, ...quoted], presentOf(path).lines, 1, showsLine).length > 0;
    const context = [[], above].find((lines) => !isElsewhere(lines)) ?? [heading, ...above];
    const start = Math.max(1, Math.min(from, MAX_LINE) - context.length);
    const all = [...context, ...quoted];
    const version = workspace.versionAt(`${root}/${path}`, `${"\n".repeat(start - 1)}${all.join("\n")}\n`);
    return { version, range: { from: start, to: start + all.length - 1 } };
  }
}

function has({ hash, lines }: Version, range: Range | undefined): boolean {
  return hash !== ABSENT.hash && (range?.to ?? 0) <= lines.length;
}

function placeInReviewed(path: string, version: Version, given: Range, remark: Remark): Range | undefined {
  const isThere = remark.quoted?.every((text, index) => showsLine(text, version.lines[given.from - 1 + index] ?? "\0"));
  return isThere ? given : placeIn(path, version, given, remark);
}

const weightOf = (texts: readonly string[]) => texts.join("").replace(/[^\p{L}\p{N}]/gu, "").length;

/** Where a version has the quote, in its function and below most of the lines that were above it. Undefined if nowhere. */
function placeIn(path: string, version: Version, given: Range, remark: Remark): Range | undefined {
  const { lines } = version;
  const { quoted = [], above = [] } = remark;
  const inPlace = ({ from }: Range) =>
    above.filter((text, index) => showsLine(text, lines[from - 1 - above.length + index] ?? "\0"));
  const shared = (place: Range) => {
    const near = lines.slice(Math.max(0, place.from - 1 - 2 * above.length), place.from - 1);
    return weightOf(inPlace(place)) + weightOf(above.filter((text) => near.some((line) => showsLine(text, line))));
  };

  const all = placesOf(quoted, lines, Infinity, showsLine);
  const places = all.filter((place) => isBelowHeading(lines, place, remark));
  const best = places.reduce((most, place) => Math.max(most, shared(place)), 0);
  const likeliest = places.filter((each) => shared(each) === best);
  const isTelling = all.length === 1 && weightOf(quoted) >= TELLING_LENGTH;
  if (likeliest.length === 0 || (best < weightOf(above) && !isTelling)) return undefined;

  // A review that names no commit is probably of these very files.
  const isNumbered = remark.commit === undefined || all.length === 1;
  const atItsLine = likeliest.find(({ from }) => isNumbered && from === given.from);
  const place = atItsLine ?? (likeliest.length === 1 && (best > 0 || isTelling) ? likeliest[0] : undefined);
  if (!place) {
    const doubt = all.length > 1 ? `stands ${all.length} times in the file` : "is too short to be told from others";
    throw new Error(`its text ${doubt}. Fetch the reviewed commit, and import again`);
  }

  return isCommentedOut(path, lines, place, remark) ? undefined : place;
}

/** The reviewer may have seen a comment too, but not one that begins among the lines above, or holds their function. */
function isCommentedOut(path: string, lines: readonly string[], { from }: Range, remark: Remark): boolean {
  const { above = [], heading } = remark;
  const text = lines.slice(0, from - 1).join("\n");
  const around = quotedIn(path, lines.join("\n")).find((range) => range.from < text.length && text.length < range.to);
  if (!around) return false;

  const [first = "", ...inside] = text.slice(text.lastIndexOf("\n", around.from) + 1).split("\n");
  if (above.some((line) => showsLine(line, first))) return false;

  const holdsFunction = heading?.includes("(") && inside.some((line) => line.startsWith(heading));
  return holdsFunction || (inside.length < above.length && weightOf([first]) < TELLING_LENGTH);
}

/** Whether indented lines are still in the function that the review names, whatever its parameters are now. */
function isBelowHeading(lines: readonly string[], { from }: Range, { heading, quoted = [] }: Remark): boolean {
  if (heading === undefined || !/^(\t| {2})/.test(quoted.find((text) => text.trim()) ?? "")) return true;

  const stemOf = (line: string) =>
    line
      .trim()
      .slice(0, MAX_HEADING)
      .replace(/^((export|default|async|pub) )+|(?<=\w)([(<[:]| =| \{| extends ).*/g, "")
      .trimEnd();
  for (let index = from - 2; index >= 0; index--) {
    const line = lines[index] ?? "";
    if (stemOf(line) === stemOf(heading)) return true;
    if (HEADING.test(line) && !/^\w+:\s*$/.test(line)) return false;
  }
  return false;
}
