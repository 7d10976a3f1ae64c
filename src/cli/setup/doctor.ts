import { assertPerson, callerIn } from "../../hosts/caller.ts";
import type { Restored, RestoredLog } from "../../runner/restore.ts";
import { restoreIfDamaged } from "../../runner/restore-damaged.ts";
import { examineAll, examineGit, recentFaults } from "../../setup/doctor/doctor.ts";
import type { Examination } from "../../setup/doctor/examination.ts";
import { counted } from "../../text/numbers.ts";
import { listOf } from "../../text/plain.ts";
import { ago } from "../../text/time.ts";
import { statOf } from "../../workspace/files.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export async function doctor(options: { restore?: boolean }): Promise<Report> {
  const worktree = currentWorktree();
  const unusable = examineGit(worktree);
  if (unusable)
    return {
      data: { ok: false, findings: [unusable], faults: [] },
      lines: [describeExamination(unusable)],
      exitCode: 1,
    };

  const { restored, lines = [] } = options.restore ? restore(worktree) : {};
  const findings = await examineAll(worktree);
  const faults = recentFaults(worktree);
  const ok = findings.every((finding) => finding.ok);
  return {
    data: { ok, findings, faults, restored },
    lines: [
      ...lines,
      ...findings.map(describeExamination),
      faults.length > 0 ? "Our latest faults, none of which stopped a call:" : "No faults in the last 7 days.",
      ...faults.map(({ at, source, message }) => `  ${ago(Date.parse(at))}, ${source}: ${message}`),
    ],
    exitCode: ok ? 0 : 1,
  };
}

function describeExamination({ name, ok, detail }: Examination): string {
  return `${ok ? "ok  " : "FAIL"}  ${name}: ${detail}`;
}

/** A restore can take a task back to an earlier state, so a person must ask for it. */
function restore(worktree: Worktree): { restored: Restored | null; lines: string[] } {
  assertPerson(callerIn(worktree), "restore the data");

  const restored = restoreIfDamaged(worktree);
  if (!restored) return { restored: null, lines: ["The data is not damaged, so nothing is restored."] };
  return { restored, lines: describeRestored(restored) };
}

function describeRestored({ kept, backup, logs, listed, facts, refusals }: Restored): string[] {
  const madeAt = statOf(backup ?? "")?.mtimeMs;
  const isWhole = ({ from, lost }: RestoredLog) => from !== null && lost === 0;
  const whole = logs.filter(isWhole).map(({ id }) => id);
  return [
    madeAt === undefined
      ? "Restored the data without a backup."
      : `Restored the data, with a backup made ${ago(madeAt)}.`,
    ...[
      ...(kept ? [`The damaged file is kept as ${shown(kept)}.`] : []),
      ...(whole.length > 0 ? [`Recovered whole: ${listOf(whole)}.`] : []),
      ...logs.filter((log) => !isWhole(log)).map(describeLoss),
      ...(listed ? [] : ["A task that was neither backed up, synced nor run is lost, and cannot be named."]),
      facts.whole
        ? `${counted(facts.count, "fact")}: all that there were.`
        : `${counted(facts.count, "fact")}. Facts, links and validations that were neither backed up nor synced are lost.`,
      ...refusals.map((refusal) => `Not taken from the synced refs: ${refusal}`),
    ].map((line) => `  ${line}`),
    "A task that went back may lack a correction, a rejection or a cancellation: look at it before you run it. `holdstrue sync` fetches what a remote has.",
  ];
}

function describeLoss({ id, from, events, lost }: RestoredLog): string {
  if (from === null) return `${id}: not recovered. Its branch and its worktree are untouched.`;

  const rest = lost === null ? "Any later ones are lost" : `${counted(lost, "later event")} could not be recovered`;
  return `${id}: ${counted(events, "event")}, from the ${from === "refs" ? "synced refs" : from}. ${rest}.`;
}
