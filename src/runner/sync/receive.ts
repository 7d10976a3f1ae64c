/** Takes a log from elsewhere into the store. It runs nothing, and writes nothing outside that. */
import { readFileSync, renameSync, rmSync } from "node:fs";
import { doubtAbout } from "../../config/keys.ts";
import { adoptFacts } from "../../facts/exchange.ts";
import type { Database } from "../../store/database.ts";
import { type Author, eventsAfter, extend, hasLog, nounOf, type Typed } from "../../tasks/chain.ts";
import { Refusal, readTaskFile } from "../../tasks/file/read.ts";
import { writeTaskFile } from "../../tasks/file/write.ts";
import { forkPath, givenUpPaths, keepSide } from "../../tasks/forks.ts";
import { isTaskLocked, withTaskLock } from "../../tasks/lock.ts";
import { append, loadTask, noteBehind, worktreePath } from "../../tasks/log.ts";
import { commonLength, type SignedLog, sharedLength, storeLog } from "../../tasks/signed.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { orUndefined } from "../../text/errors.ts";
import { type Divergence, type Entry, reapplyToForest, reapplyToTask } from "../../workflow/reapply.ts";
import { tellAgent } from "../decide.ts";
import { logTip } from "../worktree.ts";

export interface LogStore {
  readonly database: Database;
  readonly store: string;
  readonly home: string;
}

/** `reapplied`: theirs was taken, and our own events were added to it again. `busy`: a runner has it, so nothing was done. */
export type Reception = "new" | "longer" | "same" | "older" | "reapplied" | "fork" | "busy";

/** With `mayReapply`, our events that nobody else has can be written anew after theirs. Throws a `Refusal`. */
export function receive(logStore: LogStore, theirs: SignedLog, mayReapply: boolean): Reception {
  const { database, store, home } = logStore;
  const { id } = theirs;
  const ours = eventsOf(database, id);
  const common = commonLength(ours, theirs.events);
  if (common === theirs.events.length) return ours.length === common ? "same" : "older";

  const doubt = doubtAbout(signersAfter(theirs, common), home);
  if (doubt) throw new Refusal(doubt);
  if (ours.length > 0 && common === 0) throw new Refusal(`Another ${nounOf(id)} here has the id ${id}.`);

  if (common === ours.length) {
    // A runner hears a person's word at any time, but cannot take in another runner's work.
    const isWord = theirs.events.slice(common).every(({ payload, actor }) => isHeard(id, payload, actor));
    const take = () => replace(logStore, theirs, ours.length);
    if (!(isWord ? take() : whileFree(logStore, id, false, take))) return "busy";
    return common > 0 ? "longer" : "new";
  }

  // A remote that still has a side that was given up must be settled with, or it would never follow.
  if (!mayReapply && givenUpPaths(store, id).some((path) => isPartOf(theirs, sideAt(path)))) return "older";

  const entries = mayReapply && sharedLength(database, id) <= common ? reapplied(database, theirs, common) : undefined;
  if (entries && whileFree(logStore, id, true, () => replace(logStore, theirs, ours.length, entries)))
    return "reapplied";
  if (entries) return passOnCancellation(database, theirs, common);

  keepFork(store, theirs);
  return "fork";
}

/** The runner must not go on until the logs can be made one. When they are, the two cancellations count once. */
function passOnCancellation(database: Database, { id, events }: SignedLog, common: number): Reception {
  const actor = events.slice(common).find(({ payload }) => payload.type === "cancelled")?.actor;
  const task = actor && nounOf(id) === "task" ? loadTask(database, id) : undefined;
  if (actor && task) append(database, task, actor, () => (isOver(task) ? [] : [{ type: "cancelled" }]));
  return "busy";
}

/** The devices that must be trusted for the events after the first `common`. */
export function signersAfter({ signatures }: SignedLog, common: number): string[] {
  return signatures.flatMap(({ device, number }) => (number > common ? device : []));
}

function isHeard(id: string, { type }: Typed, actor: Author): boolean {
  return nounOf(id) === "forest"
    ? type === "cancelled"
    : actor.kind !== "runner" && !/^(created|rewound|repinned)$/.test(type);
}

export function eventsOf(database: Database, id: string) {
  return hasLog(database, id) ? eventsAfter<Typed>(database, id, undefined) : [];
}

/** Both logs as the store gives them. Theirs is there only for as long as this takes. */
export function withTheirs<Kind>(database: Database, theirs: SignedLog, common: number): Divergence<Kind> {
  const { id } = theirs;
  return database.transaction(() => {
    const ours = eventsAfter<Kind>(database, id, undefined);
    storeLog(database, theirs, common);
    return { id, ours, theirs: eventsAfter<Kind>(database, id, undefined), common };
  }, "ROLLBACK");
}

/** What our events since `common` become after theirs, if they still make sense there. */
export function reapplied(database: Database, theirs: SignedLog, common: number): Entry[] | undefined {
  return nounOf(theirs.id) === "forest"
    ? reapplyToForest(withTheirs(database, theirs, common))
    : reapplyToTask(withTheirs(database, theirs, common));
}

/** False if a runner has it. One that has a forest keeps its tasks' logs in mind too, so none of those is `rewritten`. */
export function whileFree({ database, store }: LogStore, id: string, rewritten: boolean, work: () => boolean): boolean {
  const forest = rewritten && nounOf(id) === "task" ? loadTask(database, id).forest : undefined;
  if (forest && isTaskLocked(store, forest.id)) return false;
  return withTaskLock(store, id, work) ?? false;
}

/** Makes the stored log `theirs`, followed by `entries`. False if it no longer has the `length` that the caller saw. */
export function replace(
  { database, store }: LogStore,
  theirs: SignedLog,
  length: number,
  entries: readonly Entry[] = [],
): boolean {
  const { id } = theirs;
  const isStored = database.transaction(() => {
    const ours = eventsOf(database, id);
    if (ours.length !== length) return false;

    const before = nounOf(id) === "task" && length > 0 ? loadTask(database, id) : undefined;
    const common = commonLength(ours, theirs.events);
    storeLog(database, theirs, common);
    let last: { number: number; hash: string } | undefined = theirs.events.at(-1);
    for (const { actor, payload, at } of entries) last = extend(database, id, last, actor, [payload], at);
    if (nounOf(id) === "task") noteConsequences({ database, store }, before, loadTask(database, id), common);
    return true;
  });

  const fork = sideAt(forkPath(store, id));
  if (isStored && fork && isPartOf(fork, theirs)) rmSync(forkPath(store, id));
  return isStored;
}

function noteConsequences(
  { database, store }: Omit<LogStore, "home">,
  before: Task | undefined,
  task: Task,
  common: number,
): void {
  const facts = task.events.slice(common).flatMap(({ payload }) => (payload.type === "returned" ? payload.facts : []));
  adoptFacts(database, facts);
  for (const { payload } of before?.attempt ? task.events.slice(common) : [])
    if (payload.type === "amended") tellAgent(store, task, payload.text, payload.set);

  if (before && before.work === task.work && logTip(before) === logTip(task)) return;
  noteBehind(database, task.id, before && worktreePath(database, task.id) ? (before.work ?? before.base) : undefined);
}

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

  // A third way is not given up, and is a fork again when it next comes.
  if (earlier && !isPartOf(earlier, theirs)) renameSync(path, `${path}.${earlier.events.at(-1)?.hash.slice(0, 12)}`);
  keepSide(path, writeTaskFile(theirs));
}
