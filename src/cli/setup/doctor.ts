/** `doctor --restore`. It can take a task back to an earlier state, so a person must ask for it. */

import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { type Restored, type RestoredLog, restoreData } from "../../runner/restore.ts";
import { damageInData } from "../../setup/doctor/store.ts";
import { lockTask } from "../../tasks/lock.ts";
import { counted } from "../../text/numbers.ts";
import { listOf } from "../../text/plain.ts";
import { ago } from "../../text/time.ts";
import { statOf } from "../../workspace/files.ts";
import { homeFolder } from "../../workspace/home.ts";
import { storeFolder, type Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";

export function restore(worktree: Worktree): { restored: Restored | null; lines: string[] } {
  assertPerson(callerIn(worktree), "restore the data");
  const store = storeFolder(worktree);
  const needless = { restored: null, lines: ["The data is not damaged, so nothing is restored."] };
  if (!damageInData(store)) return needless;

  const release = lockTask(store, "restore");
  if (!release)
    throw new Error("Another restore is under way in this clone. Run `holdstrue doctor` when it has ended.");
  try {
    if (!damageInData(store)) return needless;

    const restored = restoreData(worktree, homeFolder());
    return { restored, lines: describe(restored) };
  } finally {
    release();
  }
}

function describe({ kept, backup, logs, listed, facts, refusals }: Restored): string[] {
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
