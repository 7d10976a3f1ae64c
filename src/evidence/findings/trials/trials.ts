/** Settles doubts by trials in the scratch copy, and keeps what each has shown. */
import { digest } from "../../../basis/digest.ts";
import type { Tree } from "../../../basis/tree.ts";
import type { NamedCheck } from "../../../config/trust.ts";
import { filesOnDisk } from "../../../tree/content.ts";
import type { Repo } from "../../../tree/repo.ts";
import type { WantedState } from "../../../tree/scratch/copy.ts";
import { besidesInputs } from "../../checks/behind.ts";
import { gistOf } from "../../checks/diagnosis.ts";
import { emptied, type RunInCopy } from "../../checks/in-copy.ts";
import { definitionOf } from "../../checks/receipt.ts";
import type { Execution } from "../../checks/run.ts";
import type { Judge } from "../../checks/standing.ts";
import { toolOf } from "../../project/tools.ts";
import { endsOf } from "../../project/trace.ts";
import { suitesOf } from "../../related/suite.ts";
import type { Finding } from "../findings.ts";
import type { Doubt } from "./doubt.ts";

/** What is kept of a doubt, so that its trial can be looked up without reading the files again. */
export interface DoubtNote {
  readonly check: string;
  readonly kind: Doubt["kind"];
  readonly key: string;
  readonly byText: readonly Finding[];
  readonly isIdle?: boolean;
  readonly isWhole: boolean;
}

interface Settled {
  readonly version: 1;
  readonly tree: Tree;
  readonly findings: readonly Finding[];
}

const FOLDER = "trials";
const KEPT = 40;

export function noteOf({ check, kind, state, byText, isIdle, start }: Doubt): DoubtNote {
  const key = digest(
    JSON.stringify([check.name, definitionOf(check), kind, state.earlier, [...(state.rewritten ?? [])]]),
  );
  return { check: check.name, kind, key, byText, isIdle, isWhole: !start };
}

/** What a trial has shown on the files of `tree`. Undefined if there has been none. */
export function settled(repo: Repo, judged: Judge, check: NamedCheck, note: DoubtNote, tree: Tree) {
  if (note.isIdle) return note.byText;

  const kept = repo.evidenceStore.readRecord<Settled>(`${FOLDER}/${note.key}.json`, 1);
  const holds = kept && judged.compareFor(check, besidesInputs(repo, check), kept.tree, tree).status === "current";
  return holds ? kept.findings : undefined;
}

/** A trial that lacks the time is left for another try. */
export async function settle(
  repo: Repo,
  doubt: Doubt,
  now: WantedState,
  run: RunInCopy,
  execution: Execution,
): Promise<void> {
  const { evidenceStore } = repo;
  const isDirect = doubt.start !== undefined || isKnown(repo, doubt);
  const findings = await findingsOf(doubt, now, isDirect, (state) => run(doubt.check, state, execution, doubt.start));
  if (!findings) return;

  const record: Settled = { version: 1, tree: now.present.tree, findings };
  evidenceStore.writeRecord(`${FOLDER}/${noteOf(doubt).key}.json`, record);
  evidenceStore.remove(...evidenceStore.latest(FOLDER).slice(KEPT));
}

/** Whether we know all that the check starts and, for its tests, in which folder. */
function isKnown(repo: Repo, { check, kind }: Doubt): boolean {
  const areTools = endsOf(check, filesOnDisk(repo.worktree.root)).every(toolOf);
  return areTools && (kind === "suppression" || suitesOf(repo, check).length > 0);
}

async function findingsOf(
  doubt: Doubt,
  now: WantedState,
  isDirect: boolean,
  tryWith: (state: WantedState) => ReturnType<RunInCopy>,
) {
  const trial = await tryWith({ ...now, ...doubt.state });
  if (trial.obstacle !== undefined) return trial.wasCut ? undefined : doubt.byText;
  if (trial.passed && (isDirect || doubt.byText.length === 0)) return doubt.findingsIn(trial, trial);

  // An unknown program may run other files than the copy's, as in a container, and would then do the same with none.
  const control = await tryWith(trial.passed ? emptied(now) : now);
  if (control.wasCut) return undefined;

  const isAlike = trial.count > 0 ? control.count === trial.count : gistOf(control.log) === gistOf(trial.log);
  const isFaithful = trial.passed ? !control.passed || !isAlike : control.obstacle === undefined;
  return isFaithful ? doubt.findingsIn(trial, control) : doubt.byText;
}
