/** Spares a task a slow whole run, where the tests near its work already fail. */
import type { NamedCheck } from "../config/trust.ts";
import { failuresIn } from "../evidence/checks/diagnosis.ts";
import type { CheckRunOptions } from "../evidence/checks/run.ts";
import { type Judge, judge, type Standing } from "../evidence/checks/standing.ts";
import { allowanceOf, isSlow, timingOf } from "../evidence/stop/allowance.ts";
import { runRelatedToWork } from "../evidence/stop/related-work.ts";
import type { Scan } from "../tree/scan.ts";
import type { Run } from "./context.ts";
import { testsLeftFromBase } from "./preflight/red-base.ts";

export async function failFast(
  { task, repo, files }: Run,
  checks: readonly NamedCheck[],
  running: CheckRunOptions,
): Promise<{ after: Scan; failure?: Standing }> {
  const start = { commit: task.base, at: 0 };
  let { present } = files.latest;

  for (const check of checks.filter(({ doubt }) => !doubt)) {
    const judged = judge(repo, present);
    if (!isSlow(timingOf(judged.receiptsOf(check), true), allowanceOf(repo.config, true))) continue;

    const known = [...unconfirmed(judged, check), ...testsLeftFromBase({ task, files }, check.name)];
    const ran = await runRelatedToWork(repo, check, { start, present, known }, running);
    present = ran?.after ?? present;
    if (ran?.failure && failuresIn(ran.failure).some((name) => !known.includes(name)))
      return { after: present, failure: { check, status: "failed", receipt: ran.failure, changed: [] } };
  }
  return { after: present };
}

/** A test may fail only when it runs alone, and must not hold a task for ever. So its second failure needs a whole run. */
function unconfirmed(judged: Judge, check: NamedCheck): string[] {
  const confirmed = judged.receiptsOf(check).flatMap(failuresIn);
  const parts = judged.partsOf(check).filter(({ by }) => by.kind === "task");
  return parts.flatMap(failuresIn).filter((name) => !confirmed.includes(name));
}
