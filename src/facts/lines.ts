import { compare, placesOf } from "../basis/compare.ts";
import { addedBy, type Hunk, hunkAt, hunksBetween, removedBy, shiftAt } from "../basis/hunks.ts";
import { once } from "../basis/memo.ts";
import { formatRange, type Range } from "../basis/ranges.ts";
import { isSealed, trimmed, type Version } from "../basis/version.ts";
import { fileFollower } from "./files.ts";
import { type SettingFinder, settingsIn } from "./setting.ts";
import { type LinesChange, stale, type Tested, unknown } from "./state.ts";
import type { FactStore } from "./store.ts";

export function placeOf(path: string, range: Range | undefined): string {
  return range ? `${path}:${formatRange(range)}` : path;
}

/** A file's content at one time, without line ends and trailing spaces. */
interface Reading {
  readonly path: string;
  readonly version: Version;
  readonly settings: () => SettingFinder;
}

/** Holds lines against a file that is there. */
function follow(then: Reading, range: Range | undefined, present: Reading): Tested {
  const { path } = present;
  const place = placeOf(then.path, range);
  const { from, to } = range ?? { from: 0, to: then.version.lines.length + 1 };
  const freshness = compare(
    { kind: "lines", version: framed(then.version), range: { from: from + 1, to: to + 1 } },
    framed(present.version),
  );
  if (!range) return freshness.status === "current" ? { status: "current", path } : changedFile(then, present);

  if (freshness.status !== "current") {
    const now = movedWithNeighbours(then, range, present);
    return now ? { status: "current", path, range: now } : changedLines(then, range, present);
  }

  const paired = { from: from + freshness.moved, to: to + freshness.moved };
  const how = describeMove(then, range, present, paired);
  // A diff may pair the lines with a copy of them in another block.
  const now = how === undefined ? paired : counterpartOf(then, range, present);
  return now ? { status: "current", path, range: now } : stale(`${place} ${how}, at ${placeOf(path, paired)}`);
}

/** Lines that a file has more often than this are not told apart. */
const MAX_COPIES = 100;

/** Where the lines are, if their block has them as often as it had. */
function counterpartOf(then: Reading, range: Range, present: Reading): Range | undefined {
  const block = then.version.lines.slice(range.from - 1, range.to);
  const [before, after] = [then, present].map((reading) => {
    const copies = placesOf(block, reading.version.lines, MAX_COPIES);
    return copies.length < MAX_COPIES ? copies.filter((copy) => !describeMove(then, range, reading, copy)) : undefined;
  });
  if (!before || before.length !== after?.length) return undefined;
  return after[before.findIndex(({ from }) => from === range.from)];
}

/** When two functions change places, a diff takes one as removed. Its lines are still between the same two others. */
function movedWithNeighbours(then: Reading, { from, to }: Range, present: Reading): Range | undefined {
  if (from === 1 || to >= then.version.lines.length) return undefined;

  const wider = counterpartOf(then, { from: from - 1, to: to + 1 }, present);
  const now = wider && { from: wider.from + 1, to: wider.to - 1 };
  return now && !describeMove(then, { from, to }, present, now) ? now : undefined;
}

/** Of a review's quote, nothing is known but the lines, which are kept below blank ones. */
function isBare({ version }: Reading, { from, to }: Range): boolean {
  return from > 1 && to === version.lines.length && version.lines.findIndex((line) => line !== "") >= from - 1;
}

function changedFile(then: Reading, present: Reading): Tested {
  const [hunk] = hunksBetween(then.version, present.version);
  const change = hunk && changeOf(then, removedBy(hunk), present, addedBy(hunk));
  return { ...stale(`${then.path} has changed`), change };
}

function changedLines(then: Reading, range: Range, present: Reading): Tested {
  const place = placeOf(then.path, range);
  if (isBare(then, range)) return stale(`${place} has changed`);

  const now = placeAfter(range, hunksBetween(then.version, present.version));
  const change = changeOf(then, range, present, now);
  const moved = change.place === place ? "" : `, and is now at ${change.place}`;
  return { ...stale(`${place} has ${now.to < now.from ? "been removed" : `changed${moved}`}`), change };
}

/** Lines that have been removed are placed at the line that follows them, or else at the last. */
function changeOf(then: Reading, range: Range, { path, version }: Reading, now: Range): LinesChange {
  const next = Math.max(1, Math.min(now.from, version.lines.length));
  const place = placeOf(path, now.to < now.from ? { from: next, to: next } : now);
  return { place, was: textOf(then.version, range), now: textOf(version, now) };
}

/** Empty if all of it has been removed. */
function placeAfter({ from, to }: Range, hunks: readonly Hunk[]): Range {
  const last = hunkAt(to, hunks);
  return {
    from: hunkAt(from, hunks)?.newStart ?? from + shiftAt(from, hunks),
    to: last ? addedBy(last).to : to + shiftAt(to, hunks),
  };
}

/** Null if any of it may not be shown. */
function textOf({ lines }: Version, { from, to }: Range): string[] | null {
  const own = lines.slice(from - 1, to);
  return own.some(isSealed) ? null : own;
}

/** What has become of unchanged lines. Undefined if they stand as they stood. */
function describeMove(then: Reading, range: Range, present: Reading, now: Range): string | undefined {
  if (then.version.sealed || present.version.sealed) return undefined;

  const own = then.version.lines.slice(range.from - 1, range.to);
  const offset = Math.max(0, own.findIndex(Boolean));
  const before = then.settings()(range.from + offset);
  const after = present.settings()(now.from + offset);
  if (before.isQuoted !== after.isQuoted) return `is ${after.isQuoted ? "now" : "no longer"} in a comment or string`;

  const isSame = isBare(then, range) || before.within.join("\n") === after.within.join("\n");
  return isSame ? undefined : "now stands in another block";
}

/** With a line before and after it, a range at a file's edge claims nothing about what is added beyond that. */
function framed({ hash, sealed, lines }: Version): Version {
  return { hash: `${hash} framed`, sealed, lines: ["\0start", ...lines, "\0end"] };
}

type TestLines = (path: string, range: Range | undefined, then: Version, commit: string | null) => Tested;

/** Holds lines against the present, and follows a file that has been renamed. It reads each file once. */
export function lineTester(factStore: FactStore): TestLines {
  const filesOf = fileFollower(factStore);
  const readings = new Map<string, Reading>();

  function readingOf(path: string, version: Version): Reading {
    const key = `${version.hash} ${version.sealed} ${path}`;
    const reading = readings.get(key) ?? {
      path,
      version: trimmed(version),
      settings: once(() => settingsIn(path, version)),
    };
    readings.set(key, reading);
    return reading;
  }

  return (path, range, then, commit) => {
    const results = filesOf(path, then, commit).map(({ path: now, version: present }): Tested => {
      if (!present) return unknown(`${now} cannot be read`);
      if (present.hash === then.hash) return { status: "current", path: now, range };

      const tested = follow(readingOf(path, then), range, readingOf(now, present));
      if (factStore.showsLines || tested.status === "current" || !tested.change) return tested;
      return { ...tested, change: { ...tested.change, was: null, now: null } };
    });
    // Where it is not clear which file is the heir, the lines must hold in each.
    return results.find(({ status }) => status !== "current") ?? results[0] ?? stale(`${path} is gone`);
  };
}
