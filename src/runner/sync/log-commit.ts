/**
 * A log as a commit. Its tree has the task file, the trees that the task still needs, and a worker's claim if there is
 * one. Its parents are the parcel before and the log's commits, so fetching the one ref brings all.
 */

import type { Database } from "../../store/database.ts";
import { nounOf, type Typed } from "../../tasks/chain.ts";
import { Refusal, readTaskFile } from "../../tasks/file/read.ts";
import { writeTaskFile } from "../../tasks/file/write.ts";
import { loadForest, tipsOf } from "../../tasks/forest/forest.ts";
import { loadTask } from "../../tasks/log.ts";
import { hasEvent, type SignedLog } from "../../tasks/signed.ts";
import { orUndefined } from "../../text/errors.ts";
import { git } from "../../workspace/git.ts";
import { commitTree } from "../commit.ts";
import { isAncestor, presentAmong, readBlob } from "../git.ts";
import { logTip } from "../worktree.ts";
import { type Fetched, type Refs, type Remote, TASKS } from "./remote.ts";

const LOG_FILE = "log.tw";
const CLAIM_FILE = "claim";
const TIE = "Go on from the other side of a fork";

/** What of git a log names. `tip` is where its branch belongs, and `commits` are all that the branch has been at. */
export interface GitObjects {
  readonly branch: string;
  readonly tip?: string;
  readonly commits: readonly string[];
  readonly parents: readonly string[];
  readonly trees: readonly string[];
  /** That of them without which the task cannot go on. */
  readonly work?: string;
}

export function objectsOf(database: Database, id: string): GitObjects {
  if (nounOf(id) === "forest") {
    const forest = loadForest(database, id);
    const tips = tipsOf(forest);
    return {
      branch: forest.branch,
      tip: tips.at(-1),
      commits: commitsIn(forest.events),
      parents: tips.slice(-1),
      trees: [],
    };
  }

  const task = loadTask(database, id);
  const { work, loop, changed, conflicts, merging, merged, delivery, drafts } = task;
  const trees = [work, loop.from, merging?.from, merging?.tree, merged?.from, merged?.tree];
  const tip = logTip(task);
  return {
    branch: task.branch,
    // A branch with no commit of its own, or only a planner's pages, would be clutter.
    tip: (task.commits.length > 0 || delivery) && !drafts ? tip : undefined,
    work,
    commits: commitsIn(task.events),
    parents: [...new Set([task.base, tip, merging?.commit ?? tip, merging?.base ?? tip])],
    trees: [
      ...trees,
      ...[...changed.values()].map(({ from }) => from),
      ...[...conflicts.values()].map(({ tree }) => tree),
    ].flatMap((tree) => tree ?? []),
  };
}

export function commitsIn(events: readonly { readonly payload: Typed }[]): string[] {
  return events.flatMap(({ payload }) =>
    "commit" in payload && typeof payload.commit === "string" ? payload.commit : [],
  );
}

/** A parcel's subject, by which a log that needs no reading is known. */
export const labelOf = ({ number, hash }: { number: number; hash: string }) => `${number} ${hash}`;

/** Whether our log has the parcel's last event. */
export function isKnown(database: Database, id: string, { subject }: Fetched): boolean {
  const [number, hash = ""] = subject.split(" ");
  return hasEvent(database, id, Number(number), hash);
}

/** Ends the subject of a parcel from a clone that had the log and not its files, so that one that has them sends it again. */
export const PARTIAL = " partial";

export function isWhole({ parents, work }: GitObjects, isHere: (id: string) => boolean): boolean {
  return parents.every(isHere) && (work === undefined || isHere(work));
}

export function readLogCommit(root: string, id: string, { commit }: Fetched): SignedLog {
  const bytes = readBlob(root, `${commit}:${LOG_FILE}`);
  if (!bytes) throw new Refusal(`${TASKS}${id} has no ${LOG_FILE}. Upgrade holdstrue, or delete that ref.`);

  const log = readTaskFile({ name: `${TASKS}${id}`, bytes });
  if (log.id !== id) throw new Refusal(`${TASKS}${id} holds the log of ${log.id}.`);
  return log;
}

export function claimIn(root: string, logCommit: Fetched | undefined): string | undefined {
  return logCommit && readBlob(root, `${logCommit.commit}:${CLAIM_FILE}`)?.toString();
}

export interface OutgoingLog {
  readonly log: SignedLog;
  readonly objects: GitObjects;
  readonly claim?: string;
}

/** Pushes logs with their branches, all or none, on top of `refs`. Returns the refs as they then are, or git's reason. */
export async function pushLogs(remote: Remote, refs: Refs, logs: readonly OutgoingLog[]): Promise<Refs | string> {
  const packed = logs.flatMap((outgoing) => pack(remote.root, outgoing, refs));
  const refusal = await remote.push(packed.map(([ref, { commit }]) => [commit, ref]));
  return refusal ?? new Map([...refs, ...packed]);
}

/** The log's ref and its branch, each a fast-forward of what was `fetched`. */
function pack(root: string, { log, objects, claim }: OutgoingLog, fetched: Refs): (readonly [string, Fetched])[] {
  const ref = `${TASKS}${log.id}`;
  const isHere = presentAmong(root, [...objects.parents, ...objects.trees]);
  const blob = (name: string, input: string) =>
    `100644 blob ${git(root, ["hash-object", "-w", "--stdin"], { input })}\t${name}\n`;
  const entries = [
    blob(LOG_FILE, writeTaskFile(log)),
    ...(claim === undefined ? [] : [blob(CLAIM_FILE, claim)]),
    ...[...new Set(objects.trees)].filter(isHere).map((tree) => `040000 tree ${tree}\t${tree}\n`),
  ];
  const parents = [fetched.get(ref)?.commit ?? [], objects.parents.filter(isHere)].flat();
  const label = log.events.slice(-1).map(labelOf).join() + (isWhole(objects, isHere) ? "" : PARTIAL);
  const logCommit = commitTree(root, git(root, ["mktree"], { input: entries.join("") }), parents, `${label}\n`);

  const branch = `refs/heads/${objects.branch}`;
  const tip =
    objects.tip !== undefined && isHere(objects.tip)
      ? tipAfter(root, objects, objects.tip, fetched.get(branch))
      : undefined;
  return [[ref, { commit: logCommit, subject: label }], ...(tip ? [[branch, tip] as const] : [])];
}

/** Whether the remote's branch has someone's own commits, and so cannot be given the task's. */
export function isBranchLeft(root: string, objects: GitObjects, fetched: Refs): boolean {
  const [{ tip }, theirs] = [objects, fetched.get(`refs/heads/${objects.branch}`)];
  return (
    tip !== undefined &&
    theirs !== undefined &&
    !isAncestor(root, tip, theirs.commit) &&
    !tipAfter(root, objects, tip, theirs)
  );
}

/**
 * A branch that holds the side of a fork that was given up gets a merge that takes nothing from it. One that has
 * someone's own commits is left alone.
 */
function tipAfter(
  root: string,
  { commits }: GitObjects,
  tip: string,
  theirs: Fetched | undefined,
): Fetched | undefined {
  if (theirs?.commit === tip) return undefined;
  if (!theirs || isAncestor(root, theirs.commit, tip)) return { commit: tip, subject: "" };

  const logged =
    theirs.subject === TIE ? orUndefined(() => git(root, ["rev-parse", `${theirs.commit}^`])) : theirs.commit;
  const isTied = theirs.subject === TIE && logged === tip;
  return logged && commits.includes(logged) && !isTied
    ? { commit: commitTree(root, `${tip}^{tree}`, [tip, theirs.commit], `${TIE}\n`), subject: TIE }
    : undefined;
}
