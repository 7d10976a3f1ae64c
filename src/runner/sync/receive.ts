/** Takes a log from elsewhere into the store. It runs nothing, and writes nothing outside the store. */

import { readFileSync, renameSync, rmSync } from "node:fs";
import { doubtAbout } from "../../config/keys.ts";
import { adoptFacts } from "../../facts/exchange.ts";
import type { Database } from "../../store/database.ts";
import { eventsAfter, extend, hasLog, type Logged, nounOf, type Typed } from "../../tasks/chain.ts";
import { Refusal, readTaskFile } from "../../tasks/file/read.ts";
import { writeTaskFile } from "../../tasks/file/write.ts";
import { forkPath, givenUpPaths, keepSide } from "../../tasks/forks.ts";
import { isTaskLocked, withTaskLock } from "../../tasks/lock.ts";
import { append, loadTask, noteBehind, worktreePath } from "../../tasks/log.ts";
import { commonLength, type SignedLog, sharedLength, storeLog } from "../../tasks/signed.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { orUndefined } from "../../text/errors.ts";
import { type Divergence, reapplyToForest, reapplyToTask, type UnplacedEvent } from "../../workflow/reapply.ts";
import { tellAgent } from "../decide.ts";
import { logTip } from "../worktree.ts";
import { noteUnfollowed } from "./unfinished.ts";

/** Where a clone keeps its logs, and the home folder whose trusted keys decide which may come in. */
export interface LogStore {
  readonly database: Database;
  readonly store: string;
  readonly home: string;
}

/** `reapplied`: theirs was taken, and our own events were added to it again. `busy`: a runner has it, so nothing was done. */
export type Reception = "new" | "longer" | "same" | "older" | "reapplied" | "fork" | "busy";

type EventFilter = (event: Logged<Typed>) => boolean;

export interface IntakeRules {
  /** Whether our events that nobody else has may be written anew after theirs. */
  readonly mayReapply: boolean;
  /** Which of those events are worth keeping. By default all are. */
  readonly isKept?: EventFilter;
  /** Whether the caller has the log's lock already. */
  readonly hasLock?: boolean;
}

/** Their log beside ours. The two begin with `common` events alike. */
export interface Comparison {
  readonly theirs: SignedLog;
  readonly ours: readonly Logged<Typed>[];
  readonly common: number;
}

export function compareWithOurs(database: Database, theirs: SignedLog): Comparison {
  const ours = eventsOf(database, theirs.id);
  return { theirs, ours, common: commonLength(ours, theirs.events) };
}

/** The one way in for a log, from a remote or a file. Throws a `Refusal`. */
export function receive(logStore: LogStore, theirs: SignedLog, rules: IntakeRules): Reception {
  const { database, store, home } = logStore;
  const { mayReapply, isKept = () => true, hasLock = false } = rules;
  const { id } = theirs;
  const comparison = compareWithOurs(database, theirs);
  const { ours, common } = comparison;

  const dropsEvents = mayReapply && isUnshared(database, comparison) && !ours.slice(common).every(isKept);
  if (common === theirs.events.length && !dropsEvents) return ours.length === common ? "same" : "older";

  const doubt = doubtAbout(signersAfter(theirs, common), home);
  if (doubt) throw new Refusal(doubt);
  if (ours.length > 0 && common === 0) throw new Refusal(`Another ${nounOf(id)} here has the id ${id}.`);

  if (common === ours.length) {
    const take = () => replace(logStore, theirs, ours.length);
    const needsLock = !hasLock && !theirs.events.slice(common).every((event) => canRunnerTakeIn(id, event));
    const isTaken = needsLock ? withTaskLock(store, id, take) : take();
    if (!isTaken) return "busy";
    return common > 0 ? "longer" : "new";
  }

  // A remote that still has a side that was given up must be settled with, or it would never follow. A file need not.
  if (!mayReapply && givenUpPaths(store, id).some((path) => isPartOf(theirs, sideAt(path)))) return "older";

  const entries = mayReapply ? eventsToReapply(database, comparison, isKept) : undefined;
  if (!entries) {
    keepFork(store, theirs);
    return "fork";
  }

  const rewrite = () => replace(logStore, theirs, ours.length, entries);
  const isRewritten = hasLock ? rewrite() : whileRewritable(logStore, id, rewrite);
  if (isRewritten) return "reapplied";

  passOnCancellation(database, comparison);
  return "busy";
}

/** The devices that must be trusted for the events after the first `common`. */
export function signersAfter({ signatures }: SignedLog, common: number): string[] {
  return signatures.filter(({ number }) => number > common).map(({ device }) => device);
}

/** A runner that is at work takes in a person's decisions at any time, but never another runner's work. */
function canRunnerTakeIn(id: string, { payload, actor }: Logged<Typed>): boolean {
  if (nounOf(id) === "forest") return payload.type === "cancelled";
  return actor.kind !== "runner" && !["created", "rewound", "repinned"].includes(payload.type);
}

/** The runner must not go on until the logs can be made one. When they are, the two cancellations count once. */
function passOnCancellation(database: Database, { theirs, common }: Comparison): void {
  const cancellation = theirs.events.slice(common).find(({ payload }) => payload.type === "cancelled");
  if (!cancellation || nounOf(theirs.id) !== "task") return;

  const task = loadTask(database, theirs.id);
  append(database, task, cancellation.actor, () => (isOver(task) ? [] : [{ type: "cancelled" }]));
}

function eventsOf(database: Database, id: string): Logged<Typed>[] {
  return hasLog(database, id) ? eventsAfter<Typed>(database, id, undefined) : [];
}

/** Whether nobody else has any of our own events. One that has left this clone is never written anew. */
function isUnshared(database: Database, { theirs, common }: Comparison): boolean {
  return sharedLength(database, theirs.id) <= common;
}

/** What our own events become after theirs. Undefined for a fork: they are shared, or make no sense there. */
export function eventsToReapply(
  database: Database,
  comparison: Comparison,
  isKept: EventFilter = () => true,
): UnplacedEvent[] | undefined {
  const { theirs, ours, common } = comparison;
  if (!isUnshared(database, comparison)) return undefined;
  if (!ours.slice(common).some(isKept)) return [];

  function divergence<Kind extends Typed>(): Divergence<Kind> {
    const both = withTheirs<Kind>(database, theirs, common);
    return { ...both, ours: both.ours.filter((event) => event.number <= common || isKept(event)) };
  }
  return nounOf(theirs.id) === "forest" ? reapplyToForest(divergence()) : reapplyToTask(divergence());
}

/** Both logs as the store gives them. Theirs is stored only for as long as this takes. */
export function withTheirs<Kind>(database: Database, theirs: SignedLog, common: number): Divergence<Kind> {
  const { id } = theirs;
  return database.transaction(() => {
    const ours = eventsAfter<Kind>(database, id, undefined);
    storeLog(database, theirs, common);
    return { id, ours, theirs: eventsAfter<Kind>(database, id, undefined), common };
  }, "ROLLBACK");
}

/** False if a runner has the log in memory. The runner of a forest has the logs of all its tasks. */
export function whileRewritable({ database, store }: LogStore, id: string, rewrite: () => boolean): boolean {
  const forest = nounOf(id) === "task" ? loadTask(database, id).forest : undefined;
  if (forest && isTaskLocked(store, forest.id)) return false;
  return withTaskLock(store, id, rewrite) ?? false;
}

/** Makes the stored log `theirs`, followed by `entries`. False if it no longer has the `length` that the caller saw. */
export function replace(
  logStore: LogStore,
  theirs: SignedLog,
  length: number,
  entries: readonly UnplacedEvent[] = [],
): boolean {
  const { database, store } = logStore;
  const { id } = theirs;
  const isTask = nounOf(id) === "task";

  noteUnfollowed(store, id);
  const isStored = database.transaction(() => {
    const { ours, common } = compareWithOurs(database, theirs);
    if (ours.length !== length) return false;

    const before = isTask && length > 0 ? loadTask(database, id) : undefined;
    storeLog(database, theirs, common);

    let last: { number: number; hash: string } | undefined = theirs.events.at(-1);
    for (const { actor, payload, at } of entries) last = extend(database, id, last, actor, [payload], at);

    if (isTask) noteConsequences(logStore, before, loadTask(database, id), common);
    return true;
  });

  const fork = sideAt(forkPath(store, id));
  if (isStored && fork && isPartOf(fork, theirs)) rmSync(forkPath(store, id));
  return isStored;
}

/** New events bring facts, corrections for an agent at work, and files that the worktree lacks. */
function noteConsequences({ database, store }: LogStore, before: Task | undefined, task: Task, common: number): void {
  const added = task.events.slice(common).map(({ payload }) => payload);
  const facts = added.filter((payload) => payload.type === "returned").flatMap((result) => result.facts);
  adoptFacts(database, facts);

  if (before?.attempt) {
    const corrections = added.filter((payload) => payload.type === "amended");
    for (const { text, set } of corrections) tellAgent(store, task, text, set);
  }

  const hasSameFiles = before && before.work === task.work && logTip(before) === logTip(task);
  if (hasSameFiles) return;

  const treeInWorktree = before && worktreePath(database, task.id) ? (before.work ?? before.base) : undefined;
  noteBehind(database, task.id, treeInWorktree);
}

/** The side of a fork that is kept in this file, if there is one. */
export function sideAt(path: string): SignedLog | undefined {
  const bytes = orUndefined(() => readFileSync(path));
  return bytes && readTaskFile({ name: path, bytes });
}

function isPartOf(part: SignedLog, whole: SignedLog | undefined): boolean {
  return commonLength(part.events, whole?.events ?? []) === part.events.length;
}

function keepFork(store: string, theirs: SignedLog): void {
  const path = forkPath(store, theirs.id);
  const earlier = sideAt(path);
  if (isPartOf(theirs, earlier)) return;

  // A third side is only put aside, not given up, so it is a fork again when it next comes.
  if (earlier && !isPartOf(earlier, theirs)) renameSync(path, `${path}.${earlier.events.at(-1)?.hash.slice(0, 12)}`);
  keepSide(path, writeTaskFile(theirs));
}
