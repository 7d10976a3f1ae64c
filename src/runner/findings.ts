/** The integrity findings of a task's whole diff, and what its auditors have made of them. */
import * as z from "zod";
import type { NamedCheck } from "../config/trust.ts";
import { judge } from "../evidence/checks/standing.ts";
import { type Finding, findingsFor } from "../evidence/findings/findings.ts";
import { type Trying, tryDoubts } from "../evidence/findings/try.ts";
import { TRIALS } from "../evidence/text.ts";
import { AUDITOR } from "../tasks/contract.ts";
import type { Task } from "../tasks/task.ts";
import { resultOf } from "../workflow/next.ts";
import type { Run } from "./context.ts";

/** `clearedBy`: the criterion that calls for it, as an auditor of these files has said. */
export interface TaskFinding extends Finding {
  readonly clearedBy?: string;
}

const clearances = z.array(z.object({ finding: z.string(), criterion: z.string() })).catch([]);

const startOf = ({ base, events }: Task) => ({ commit: base, at: events[0]?.at ?? 0 });

export async function holdTrials({ task, repo, files, signal, watcher }: Run, checks: readonly NamedCheck[]) {
  const onTrial: Trying["onTrial"] = ({ name }, kind) => watcher.onProgress(`check ${name}: trying ${TRIALS[kind]}`);
  await tryDoubts(repo, startOf(task), files.latest.present, checks, { signal, onTrial });
  return undefined;
}

export function findingsOf({ task, repo, files }: Run): TaskFinding[] {
  const { present, tree } = files.latest;
  const judged = judge(repo, present);
  const of = findingsFor(repo, present, judged, startOf(task));
  const all = repo.config.checks.flatMap((check) => of(judged.standingOf(check)));

  const audits = task.contract.stages.flatMap((stage) => (stage.role === AUDITOR && resultOf(task, stage, tree)) || []);
  const cleared = audits.flatMap(({ report }) => clearances.parse(report?.cleared));
  return [...new Map(all.map((each) => [each.message, each])).values()].map((each) => ({
    ...each,
    clearedBy:
      each.kind === "expectation" ? cleared.find(({ finding }) => finding === each.message)?.criterion : undefined,
  }));
}

export function describeFinding({ message, clearedBy }: TaskFinding): string {
  return clearedBy === undefined ? message : `${message} (the auditor says that criterion ${clearedBy} calls for this)`;
}
