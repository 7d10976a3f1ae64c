/**
 * A log as a commit. Its tree has the task file, the trees that the task still needs, and a claim if there is
 * one. Its parents are the log commit before and the log's commits, so fetching the one ref brings all.
 */

import type { Database } from "../../store/database.ts";
import { hasLog, nounOf, type Typed } from "../../tasks/chain.ts";
import { Refusal, readTaskFile } from "../../tasks/file/read.ts";
import { writeTaskFile } from "../../tasks/file/write.ts";
import { type Forest, loadForest, tipsOf } from "../../tasks/forest/forest.ts";
import { loadTask } from "../../tasks/log.ts";
import { hasEvent, type SignedLog } from "../../tasks/signed.ts";
import type { Task } from "../../tasks/task.ts";
import { decodeExactly } from "../../text/decode.ts";
import { askGit, git } from "../../workspace/git.ts";
import { commitTree } from "../commit.ts";
import { isAncestor, presentAmong, readBlob } from "../git.ts";
import { logTip } from "../worktree.ts";
import { type Fetched, type Refs, TASKS } from "./remote.ts";

const LOG_FILE = "log.tw";
export const CLAIM_FILE = "claim";
const TIE = "Go on from the other side of a fork";

/** What a log names in git. */
export interface GitObjects {
  readonly branch: string;
  /** Where the branch belongs. */
  readonly tip?: string;
  /** Whether the remote is to have the branch. A task's tip is replaced until it is delivered. */
  readonly isBranchDue: boolean;
  /** The user's commits that the work rests on. */
  readonly bases: readonly string[];
  /** Whether it is a forest that is cancelled, or part of one. */
  readonly isGivenUp: boolean;
  /** Every commit that the branch has been at. */
  readonly commits: readonly string[];
  /** The commits and trees that travel with the log. */
  readonly parents: readonly string[];
  readonly trees: readonly string[];
  /** The tree of the task's files, without which it cannot go on. */
  readonly work?: string;
}

export function objectsOf(database: Database, id: string): GitObjects {
  if (nounOf(id) === "forest") return objectsOfForest(loadForest(database, id));

  const task = loadTask(database, id);
  const objects = objectsOfTask(task);
  if (task.cancelled) return withoutWork(objects);
  if (!task.forest || !hasLog(database, task.forest.id)) return objects;

  // What lies between the forest's base and the task's is the work of other tasks.
  const { bases, isGivenUp } = objectsOfForest(loadForest(database, task.forest.id));
  return { ...objects, bases, isGivenUp };
}

/** Only the log travels. */
export function withoutWork(objects: GitObjects): GitObjects {
  return { ...objects, isBranchDue: false, bases: [], parents: [], trees: [], work: undefined };
}

function objectsOfForest(forest: Forest): GitObjects {
  const tips = tipsOf(forest);
  return {
    branch: forest.branch,
    tip: tips.at(-1),
    isBranchDue: true,
    bases: tips.slice(0, 1),
    isGivenUp: forest.cancelled,
    commits: commitsIn(forest.events),
    parents: tips.slice(-1),
    trees: [],
  };
}

function objectsOfTask(task: Task): GitObjects {
  const { work, loop, changed, conflicts, merging, merged, delivery, drafts } = task;
  const tip = logTip(task);
  const trees = [
    work,
    loop.from,
    merging?.from,
    merging?.tree,
    merged?.from,
    merged?.tree,
    ...[...changed.values()].map(({ from }) => from),
    ...[...conflicts.values()].map(({ tree }) => tree),
  ];
  // A branch with no commit of its own, or only a planner's pages, would be clutter.
  const hasBranch = (task.commits.length > 0 || delivery) && !drafts;

  return {
    branch: task.branch,
    tip: hasBranch ? tip : undefined,
    isBranchDue: delivery !== undefined,
    bases: [...new Set([task.base, merging?.base ?? task.base])],
    isGivenUp: false,
    work,
    commits: commitsIn(task.events),
    parents: [...new Set([task.base, tip, merging?.commit ?? tip, merging?.base ?? tip])],
    trees: trees.filter((tree) => tree !== undefined),
  };
}

export function commitsIn(events: readonly { readonly payload: Typed }[]): string[] {
  return events
    .map(({ payload }) => ("commit" in payload ? payload.commit : undefined))
    .filter((commit) => typeof commit === "string");
}

/** A log commit's subject names its last event, so a log that we have already need not be read. */
export const labelOf = ({ number, hash }: { number: number; hash: string }) => `${number} ${hash}`;

/** Whether our log has the commit's last event. */
export function isKnown(database: Database, id: string, { subject }: Fetched): boolean {
  const [number, hash = ""] = subject.split(" ");
  return hasEvent(database, id, Number(number), hash);
}

/** Ends the subject if the sender had the log but not its files. A clone that has them then sends it again. */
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
  const bytes = logCommit && readBlob(root, `${logCommit.commit}:${CLAIM_FILE}`);
  return bytes && decodeExactly(bytes);
}

export interface OutgoingLog {
  readonly log: SignedLog;
  readonly objects: GitObjects;
  readonly claim?: string;
}

/** The log's ref, and its branch if that can move. Each is a fast-forward of what was `fetched`. */
export function updatedRefs(root: string, outgoing: OutgoingLog, fetched: Refs): Refs {
  const { log, objects } = outgoing;
  const isHere = presentAmong(root, [...objects.parents, ...objects.trees]);

  const ref = `${TASKS}${log.id}`;
  const parents = [fetched.get(ref)?.commit, ...objects.parents.filter(isHere)].filter((id) => id !== undefined);
  const subject = log.events.slice(-1).map(labelOf).join() + (isWhole(objects, isHere) ? "" : PARTIAL);
  const commit = commitTree(root, writeTree(root, outgoing, isHere), parents, `${subject}\n`);
  const updated = new Map([[ref, { commit, subject }]]);

  const branch = `refs/heads/${objects.branch}`;
  const { tip, isBranchDue } = objects;
  const moved =
    isBranchDue && tip !== undefined && isHere(tip) ? tipAfter(root, objects, tip, fetched.get(branch)) : undefined;
  if (moved) updated.set(branch, moved);
  return updated;
}

function writeTree(root: string, { log, objects, claim }: OutgoingLog, isHere: (id: string) => boolean): string {
  const fileEntry = (name: string, input: string) =>
    `100644 blob ${git(root, ["hash-object", "-w", "--stdin"], { input })}\t${name}\n`;

  const entries = [fileEntry(LOG_FILE, writeTaskFile(log))];
  if (claim !== undefined) entries.push(fileEntry(CLAIM_FILE, claim));
  for (const tree of [...new Set(objects.trees)].filter(isHere)) entries.push(`040000 tree ${tree}\t${tree}\n`);
  return git(root, ["mktree"], { input: entries.join("") });
}

/** Whether the remote's branch has someone's own commits, and so cannot be given the task's. */
export function isBranchLeft(root: string, objects: GitObjects, fetched: Refs): boolean {
  const { tip } = objects;
  const theirs = fetched.get(`refs/heads/${objects.branch}`);
  if (!objects.isBranchDue || tip === undefined || theirs === undefined) return false;

  return !isAncestor(root, tip, theirs.commit) && !tipAfter(root, objects, tip, theirs);
}

/**
 * Where the remote's branch goes, if it moves. A branch that holds the side of a fork that was given up gets a tie: a
 * merge that takes nothing from it. One that has someone's own commits is left alone.
 */
function tipAfter(
  root: string,
  { commits }: GitObjects,
  tip: string,
  theirs: Fetched | undefined,
): Fetched | undefined {
  if (theirs?.commit === tip) return undefined;
  if (!theirs || isAncestor(root, theirs.commit, tip)) return { commit: tip, subject: "" };

  // No log names a tie, so it stands for its first parent.
  const isTie = theirs.subject === TIE;
  const logged = isTie ? askGit(root, ["rev-parse", `${theirs.commit}^`]) : theirs.commit;
  if (logged === undefined || logged === tip || !commits.includes(logged)) return undefined;

  return { commit: commitTree(root, `${tip}^{tree}`, [tip, theirs.commit], `${TIE}\n`), subject: TIE };
}
