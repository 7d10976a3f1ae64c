/** Who brought a file to its present content. The looks before and after each call have seen every step. */

import { join } from "node:path";
import { backgroundWritesIn } from "../background-writes.ts";
import { entriesIn } from "../folders.ts";
import { names, type WritingCall, writingCall } from "./calls.ts";
import { type Content, isSameContent } from "./copies.ts";
import { isOutput, isOutputFile, isReport, isWrittenByHand } from "./rebuilt.ts";
import { type FilePlace, type KeptChange, keptChanges, keptFile } from "./records.ts";
import type { Snapshots } from "./store.ts";

export interface FileStep {
  /** The file that it was made in, which may have been moved since. */
  readonly file: string;
  readonly place: FilePlace;
  readonly before: Content;
  readonly after: Content;
  readonly at: number;
  /** The calls that were running. With none, a person made it. */
  readonly calls: readonly WritingCall[];
  /** Whether its one call set out to write the file. Otherwise a person may have made it meanwhile. */
  readonly isSure: boolean;
}

/** Work can leave a file and come back, as with a stash. So the steps of this many rounds of work count. */
const ROUNDS = 3;
const MAX_MOVES = 10;

/**
 * The oldest first, with those of one author in a row as one. `upTo` picks the changes that count. A tool's ignored
 * output has no steps, and nor has its untracked report. What a check wrote in the background is no step.
 */
export function stepsOf(
  snapshots: Snapshots,
  file: string,
  upTo: (changes: readonly KeptChange[]) => readonly KeptChange[] = (changes) => changes,
): FileStep[] {
  const { database } = snapshots;
  const all = keptChanges(database, "file = ?", file);
  const first = all.find(({ place }) => place === "tree");
  const latest = keptFile(database, file) ?? all.at(-1);
  const path = file.slice((latest?.root.length ?? 0) + 1);
  if (!latest || (latest.isIgnored && isOutput(path, (folder) => namesIn(join(latest.root, folder))))) return [];

  const isUntracked =
    all.findLast(({ place, before }) => place === "tree" && isClean(before))?.before.kind === "absent";
  if (isUntracked && isReport(path)) return [];

  // What is older than the record is nobody's at work now.
  const oldest = first?.before ?? ("content" in latest ? latest.content : undefined);
  const forgotten =
    oldest && !isClean(oldest) ? [{ file, place: "tree" as const, before: (first ?? latest).base, after: oldest }] : [];
  const steps = [
    ...forgotten.map((step) => ({ ...step, at: 0, calls: [], isSure: false })),
    ...stepsAmong(snapshots, upTo(all), MAX_MOVES),
  ];

  // What a script wrote into an ignored file or one that is named as output, that script can write again.
  const mayBeOutput = latest.isIgnored || (isUntracked && isOutputFile(path));
  const isRebuilt = ({ calls, isSure }: FileStep) => mayBeOutput && calls.length > 0 && !isSure;
  const work = isWrittenByHand(path) ? steps : steps.filter((step) => !isRebuilt(step));
  if (work.length === 0) return [];

  const isByCheck = backgroundWritesIn(latest.root);
  return joined(work.filter((step) => step.isSure || step.place !== "tree" || !isByCheck(step.file, step.at)));
}

function namesIn(folder: string): string[] {
  return entriesIn(folder).map(({ name }) => name);
}

/** Whether it has no work that git could not give back. */
export function isClean(content: Content): boolean {
  return (
    content.kind === "absent" || content.kind === "committed" || (content.kind === "kept" && content.isClean === true)
  );
}

function stepsAmong(snapshots: Snapshots, changes: readonly KeptChange[], moves: number): FileStep[] {
  const { database } = snapshots;
  const fresh = withoutReturns(changes);
  const starts = fresh.filter(({ place, before }) => place === "tree" && isClean(before));
  const firstId = starts.at(-ROUNDS)?.id ?? 0;
  const known = new Map<number, WritingCall | undefined>();
  const callOf = (id: number) => (known.has(id) ? known : known.set(id, writingCall(database, id))).get(id) ?? [];

  return fresh.flatMap(({ id, file, place, before, after, at, during, from }): FileStep[] => {
    if (id < firstId) return [];

    // A person is likelier to have worked on after a call that was cut off than the call itself.
    const suspects = during.flatMap(callOf).filter((call) => !call.isCutOff || names(call, file));
    const likeliest = suspects.at(-1);
    if (likeliest?.isRestore) return [];

    const isSure =
      likeliest !== undefined && (names(likeliest, file) || (likeliest.onlyGit === true && !likeliest.isBackground));
    const step = { file, place, before, after, at, calls: isSure ? [likeliest] : suspects, isSure };
    const [source] = from === undefined || moves === 0 ? [] : keptChanges(database, "id = ?", from);
    if (!source) return [step];

    const earlier = stepsAmong(
      snapshots,
      keptChanges(database, "file = ? AND id < ?", source.file, source.id),
      moves - 1,
    );
    // A file that was only moved is nobody's new work.
    return source.after.kind === "absent" && source.before.kind === "kept"
      ? [...earlier, { ...step, before: source.before }]
      : [...earlier, step];
  });
}

/**
 * A file that goes back to a version that it has had, as by an undo or from a stash, keeps the authors of that version.
 * But a person who goes back past a commit has made a change of their own.
 */
function withoutReturns(changes: readonly KeptChange[]): KeptChange[] {
  const commitOf = ({ base }: KeptChange) => (base.kind === "committed" ? base.commit : "");
  const hadUnder = new Map<string, string>();

  return changes.filter((change) => {
    const { place, before, after, during } = change;
    // A version that leaves the index or a stash changes no file.
    if (place !== "tree" && after.kind !== "kept") return false;

    if (before.kind === "kept" && !hadUnder.has(before.id)) hadUnder.set(before.id, commitOf(change));
    if (after.kind !== "kept") return true;

    const earlier = hadUnder.get(after.id);
    hadUnder.set(after.id, commitOf(change));
    return earlier === undefined || (during.length === 0 && earlier !== commitOf(change));
  });
}

function joined(steps: readonly FileStep[]): FileStep[] {
  const authorsOf = ({ calls, isSure }: FileStep) =>
    `${isSure} ${calls.map(({ author, agent }) => `${author} ${agent}`)}`;
  const runs: FileStep[] = [];
  for (const step of steps) {
    const last = runs.at(-1);
    const goesOn =
      last?.file === step.file &&
      last.place === step.place &&
      authorsOf(last) === authorsOf(step) &&
      isSameContent(last.after, step.before);
    if (goesOn) runs[runs.length - 1] = { ...step, before: last.before };
    else runs.push(step);
  }
  return runs.filter(({ before, after }) => !isSameContent(before, after));
}

/** Whose a step is, for the session that is `author`. */
export function whoseStep({ calls, isSure }: FileStep, author: string): "person" | "agent" | "unknown" | "own" {
  if (calls.length === 0) return "person";
  if (!calls.some((call) => call.author === author)) return "agent";
  return isSure ? "own" : "unknown";
}

/** Whether a person or another session has worked on a file. */
export function hasForeignWork(snapshots: Snapshots, file: string, author: string): boolean {
  return stepsOf(snapshots, file).some((step) => ["person", "agent"].includes(whoseStep(step, author)));
}
