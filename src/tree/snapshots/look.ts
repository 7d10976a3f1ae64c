/**
 * A look copies what has changed while it holds no lock, and then records that in a short transaction. This file has
 * the recording, and the look at single files. The look at a whole worktree is in look-at-all.ts.
 */

import type { Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { memo } from "../../basis/memo.ts";
import { statOf } from "../../workspace/files.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import { findWorktree } from "../../workspace/repository.ts";
import { isSettled, lagOf } from "../../workspace/stamps.ts";
import { backgroundWritesIn } from "../background-writes.ts";
import { commandsAt, names, openCalls, suspectsOf, type WritingCall } from "./calls.ts";
import { type Content, fileStamp, fileStats, isSameContent, keepFile, NO_CONTENT } from "./copies.ts";
import { isRebuilt } from "./rebuilt.ts";
import {
  dropKeptFile,
  type KeptChange,
  type KeptFile,
  keptFile,
  type Looked,
  lookedAt,
  saveKeptChange,
  saveKeptFile,
  saveLooked,
} from "./records.ts";
import type { Snapshots } from "./store.ts";

/** A file as a look has found it. */
export interface FoundFile extends KeptFile {
  /** When it came to be so. */
  readonly at: number;
  /** What it had before, if the snapshots have no record of it. */
  readonly before: Content;
  /** What git could give back then, if HEAD has moved since. */
  readonly earlierBase?: Content;
  /** Its stamp when it was read, by which the recording tells that it has changed again. */
  readonly readAs?: string;
  readonly isOld?: KeptChange["isOld"];
  /** Whether it needs no record from now on. */
  readonly isDone?: boolean;
  /** Whether its content is the same as before, only known in another way. */
  readonly isUnchanged?: boolean;
}

export interface FilesLook {
  readonly found: readonly FoundFile[];
  /** Whether it has looked at all that it was to. */
  readonly isComplete: boolean;
  /** What kept it from that, unless it only had too much to copy. */
  readonly fault?: unknown;
  /** For a look at a whole worktree: its root, when it began, and what it leaves for the next. */
  readonly whole?: { readonly root: string; readonly at: number; readonly looked?: Looked };
}

/** Reads a file and keeps a copy. `since` is the time of the latest whole look, which would have found an older change. */
export function readFound(
  snapshots: Snapshots,
  file: string,
  stats: Stats | undefined,
  since: number | undefined,
): Pick<FoundFile, "file" | "place" | "stamp" | "content" | "at" | "readAs"> {
  const readAs = fileStamp(stats);
  const stamp = !stats || isSettled(stats) ? readAs : "";
  // A removal leaves only its folder's time. A file that came with its folder keeps an older time of its own.
  const time = stats?.ctimeMs ?? timeOfFolder(dirname(file));
  const at = since !== undefined && time + lagOf(time) < since ? timeOfFolders(dirname(file), since) : time;
  return { file, place: "tree", stamp, readAs, at, content: keepFile(snapshots, file, stats) };
}

function timeOfFolder(folder: string): number {
  return statOf(folder)?.ctimeMs ?? (folder === dirname(folder) ? 0 : timeOfFolder(dirname(folder)));
}

/** The time of the nearest folder above that has changed since `since`, or else the present. */
function timeOfFolders(folder: string, since: number): number {
  const time = timeOfFolder(folder);
  if (time + lagOf(time) >= since) return time;
  return folder === dirname(folder) ? Date.now() : timeOfFolders(dirname(folder), since);
}

/** What git could give back of a file, by the repositories of its worktree. */
export function baseOf(file: string, repositories: Looked["repositories"]): Content {
  let root = dirname(file);
  while (!repositories[root] && root !== dirname(root)) root = dirname(root);

  const commit = repositories[root]?.head;
  return commit === undefined ? NO_CONTENT : { kind: "committed", root, commit };
}

/** What a look at one file needs to know of its worktree. */
export interface FileSurroundings {
  readonly root: string;
  readonly deadline: number;
  isIgnored(file: string): boolean;
}

/** It lists no folder, and seldom starts git. */
export function lookAtFile(snapshots: Snapshots, file: string, surroundings: FileSurroundings): FilesLook {
  const { root, deadline, isIgnored } = surroundings;
  const { database } = snapshots;
  const stats = fileStats(file);
  const kept = keptFile(database, file);
  if (kept?.stamp === fileStamp(stats)) return { found: [], isComplete: true };

  const read = readFound(snapshots, file, stats, undefined);
  if (kept) return { found: [{ ...kept, ...read, before: kept.content }], isComplete: true };

  const ignored = isIgnored(file) || undefined;
  const base = ignored ? NO_CONTENT : committedNow(file, deadline);
  const looked = stats && lookedAt(database, root);
  // Another process may have recorded a whole look since the file's record was sought.
  if (looked && keptFile(database, file)) return lookAtFile(snapshots, file, surroundings);

  // The latest whole look would have kept it, had it been uncommitted then.
  const isClean = !stats || (!ignored && looked !== undefined && isUntouched(file, stats, root, looked));
  const content: Content = isClean && read.content.kind === "kept" ? { ...read.content, isClean } : read.content;
  const found = { ...read, root, base, content, before: base, isIgnored: ignored, isUnchanged: isClean };
  return { found: [found], isComplete: true };
}

export function committedNow(file: string, deadline: number): Content {
  const repository = findWorktree(dirname(file));
  const commit = repository && gitOf(repository, deadline).head().commit;
  return repository && commit ? { kind: "committed", root: repository.root, commit } : NO_CONTENT;
}

function isUntouched(file: string, { ctimeMs }: Stats, root: string, { at }: Looked): boolean {
  const times = [ctimeMs];
  for (let folder = dirname(file); folder.length > root.length; folder = dirname(folder))
    times.push(timeOfFolder(folder));
  return times.every((time) => time + lagOf(time) < at);
}

/** The caller holds the lock. `ending` are the calls that the host says have run until now. */
export function recordLooks(snapshots: Snapshots, looks: readonly FilesLook[], ending: readonly number[] = []): void {
  const open = looks.some(({ found }) => found.length > 0) ? openCalls(snapshots.database) : [];
  linkMoves(
    snapshots,
    looks.flatMap((look) => recordLook(snapshots, look, open, ending)),
  );
}

function recordLook(
  snapshots: Snapshots,
  { found, whole }: FilesLook,
  open: readonly WritingCall[],
  ending: readonly number[],
): KeptChange[] {
  const { database } = snapshots;
  // Another look began later and has ended, so it has found all this, and perhaps what came after.
  const latest = whole && lookedAt(database, whole.root)?.at;
  if (whole && latest !== undefined && latest > whole.at && latest <= Date.now()) return [];

  const isUnseen = found[0] !== undefined && isMadeByCall(snapshots, found[0].root);
  const writesIn = memo(backgroundWritesIn);
  const changes: KeptChange[] = [];
  for (const each of found) {
    const {
      at,
      before: assumed,
      earlierBase,
      readAs,
      isDone,
      isUnchanged,
      isOld,
      ...present
    } = confirmed(snapshots, each);
    const { file, place, root, content: after } = present;
    const kept = keptFile(database, file, place);
    const before = kept?.content ?? assumed;
    const isSame = isSameContent(before, after);

    if (isDone) dropKeptFile(database, file, place);
    else saveKeptFile(database, isSame && !isUnchanged ? { ...present, content: before } : present);
    if (isSame || isUnchanged) continue;

    // A call that merely ran beside the background run has not written that run's files.
    const isByCheck = after.kind === "kept" && writesIn(root)(file, at);
    const suspects = suspectsOf(isByCheck ? open.filter((call) => names(call, file)) : open, ending, {
      file,
      root,
      at,
    });
    const during = isUnseen && suspects.length === 0 ? commandsAt(database, at) : suspects;
    // A person's checkout would fill the record with changes that nobody asks about.
    if (during.length === 0 && !kept && after.kind === "committed") continue;

    const base = kept?.base ?? earlierBase ?? present.base;
    const isIgnored = kept?.isIgnored ?? present.isIgnored;
    changes.push(
      saveKeptChange(database, {
        file,
        place,
        root,
        before,
        after,
        base,
        isIgnored,
        at,
        foundAt: Date.now(),
        during,
        isOld,
      }),
    );
  }

  if (whole) saveLooked(database, whole.root, whole.looked);
  else if (found[0]) saveLooked(database, found[0].root);
  return changes;
}

/** No look has seen a worktree that a call has made, so what is in it goes by the calls that ran at its time. */
function isMadeByCall({ database }: Snapshots, root: string): boolean {
  const marker = statOf(`${root}/.git`);
  return marker?.isFile() === true && !lookedAt(database, root) && commandsAt(database, marker.ctimeMs).length > 0;
}

function confirmed(snapshots: Snapshots, found: FoundFile): FoundFile {
  if (found.readAs === undefined) return found;

  const stats = fileStats(found.file);
  if (fileStamp(stats) === found.readAs) return found;
  return { ...found, ...readFound(snapshots, found.file, stats, undefined), isDone: false, isUnchanged: false };
}

/** A file that a call has moved keeps its authors. It is known by its content, or else by its name, or as the only one. */
function linkMoves({ database }: Snapshots, changes: readonly KeptChange[]): void {
  const byCalls = changes.filter(({ place, during }) => place === "tree" && during.length > 0);
  const removals = byCalls.filter(({ after }) => after.kind === "absent");
  if (removals.length === 0) return;

  const idOf = (content: Content) => (content.kind === "kept" ? content.id : undefined);
  const byContent = new Map(removals.map((removal) => [idOf(removal.before), removal]));
  const byName = new Map(removals.map((removal) => [basename(removal.file), removal]));
  // What goes among a tool's files has left the work.
  const isBuild = ({ file, root, isIgnored }: KeptChange) => isIgnored && isRebuilt(file.slice(root.length + 1), true);
  const written = byCalls.filter((change) => change.after.kind === "kept" && !isBuild(change));
  const only = removals.length === 1 && written.length === 1 ? removals[0] : undefined;

  for (const change of written) {
    const isNew = change.before.kind === "absent";
    const source =
      byContent.get(idOf(change.after)) ?? (isNew ? (byName.get(basename(change.file)) ?? only) : undefined);
    if (source) saveKeptChange(database, { ...change, from: source.id });
  }
}
