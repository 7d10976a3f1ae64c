/** Runs a task's checks. Only a receipt that a runner made counts, and never one of the agent's. */

import { readFileSync } from "node:fs";
import { digest } from "../basis/digest.ts";
import type { Check } from "../config/config.ts";
import type { NamedCheck } from "../config/trust.ts";
import { failureOf, refusalIn } from "../evidence/checks/diagnosis.ts";
import { logPathOf, receiptsOf } from "../evidence/checks/receipt.ts";
import { type CheckRunOptions, runCheck } from "../evidence/checks/run.ts";
import { judge, type Standing } from "../evidence/checks/standing.ts";
import type { Case } from "../evidence/reports/read.ts";
import { describe } from "../evidence/text.ts";
import { freshReading, probeNamed, readProbes } from "../facts/probes.ts";
import { openFactStore } from "../facts/store.ts";
import type { CitedReceipt, StageFault } from "../tasks/events.ts";
import { loopOf } from "../tasks/features.ts";
import { proofOf } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import type { Scan } from "../tree/scan.ts";
import { keepCases } from "./cases.ts";
import { type Run, record } from "./context.ts";
import { failFast } from "./fail-fast.ts";
import { holdTrials } from "./findings.ts";
import { whileMaking } from "./made.ts";
import { isLeftFromBase } from "./preflight/red-base.ts";
import { adviceOnSetup } from "./setup.ts";

/** Undefined if they all pass on the files as they are. `isWanting` picks those to run though they have passed. */
export function runChecks(run: Run, names: readonly string[], isWanting = (_: string) => false) {
  return whileMaking(run.repo, () => runUnproven(run, names, isWanting));
}

async function runUnproven(
  run: Run,
  names: readonly string[],
  isWanting: (name: string) => boolean,
): Promise<StageFault | undefined> {
  const { task, repo, files, signal, watcher } = run;
  const checks = repo.config.checks.filter(({ name }) => names.includes(name));
  // Equal trees can differ in ignored files and in their machines, so a receipt counts only in the worktree that made it.
  const isProven = (name: string) =>
    receiptsOf(repo.evidenceStore, name).some(({ id }) => id === proofOf(task, name, files.latest.tree)?.receipt);
  const isStillRed = (check: NamedCheck) =>
    task.receipts.get(check.name)?.tree === files.latest.tree &&
    isLeftFromBase(run, judge(repo, files.latest.present).standingOf(check));
  const unproven = checks.filter((check) => !(isProven(check.name) || isStillRed(check)) || isWanting(check.name));
  if (unproven.length === 0) return holdTrials(run, checks);

  const outage = task.outages > 0 ? await probeEnvironment(run) : undefined;
  if (outage) return outage;

  const printed = new Map<string, Case[]>();
  let cases: Case[] = [];
  const running: CheckRunOptions = {
    by: { kind: "task", session: task.id },
    signal,
    onStart({ name }) {
      watcher.onProgress(`check ${name}`);
      cases = [];
      printed.set(name, cases);
    },
    onCase: loopOf(task.contract).length > 0 ? (found) => cases.push(found) : undefined,
  };
  let present: Scan | undefined = files.latest.present;
  async function runOne(check: Check): Promise<void> {
    const ran = await runCheck(repo, check, Number.POSITIVE_INFINITY, running, present);
    present = ran?.after;
  }

  // A loop over features needs every test's result.
  const early = running.onCase ? undefined : await failFast(run, unproven, running);
  if (signal.aborted) return undefined;
  if (early?.failure) {
    const work = files.look(early.after);
    record(run, { type: "checked", tree: work.tree, receipts: cited(run, early.failure) });
    return (await outageBehind(run, [early.failure])) ?? faultOf([early.failure]);
  }

  present = early?.after ?? present;
  for (const check of unproven) await runOne(check);
  // Their outputs may have made one another stale, or the others.
  const stale = checks
    .map(judge(repo, files.look(present).present).standingOf)
    .filter(({ status, because }) => status === "stale" && because !== "disturbed");
  for (const { check } of stale) await runOne(check);
  if (signal.aborted) return undefined;

  const work = stale.length > 0 ? files.look(present) : files.latest;
  const standings = checks.map(judge(repo, work.present).standingOf).map(withoutHearsay);
  for (const { check, receipt } of running.onCase ? standings : []) {
    const own = printed.get(check.name);
    if (own && receipt) keepCases(repo, check, receipt, own);
  }
  record(run, { type: "checked", tree: work.tree, receipts: standings.flatMap((standing) => cited(run, standing)) });

  const failing = standings.filter((standing) => standing.status !== "passed" && !isLeftFromBase(run, standing));
  return failing.length > 0 ? ((await outageBehind(run, failing)) ?? faultOf(failing)) : holdTrials(run, checks);
}

/** If our own run was disturbed, an earlier one of the agent's on the same files would decide. */
function withoutHearsay(standing: Standing): Standing {
  const isOthers = standing.status === "passed" && standing.receipt?.by.kind !== "task";
  return isOthers ? { check: standing.check, status: "missing", changed: [] } : standing;
}

export function cited({ task }: Run, standing: Standing): CitedReceipt[] {
  const { receipt, status } = standing;
  const pinned = task.checks.find(({ name }) => name === standing.check.name);
  if (!receipt || !pinned) return [];

  const { id, check, command, outcome, exitCode, startedAt, duration } = receipt;
  const holds = status === "passed";
  const summary = describe(standing);
  return [{ receipt: id, check, key: pinned.key, command, outcome, holds, summary, exitCode, startedAt, duration }];
}

const stateOf = (standing: Standing) => `check ${standing.check.name} ${describe(standing, true)}`;

function faultOf(failing: readonly Standing[]): StageFault {
  const excerpts = failing.flatMap(({ check, receipt }) =>
    receipt?.excerpt ? `${check.name}:\n${receipt.excerpt}` : [],
  );
  return {
    type: "test",
    cause: failing.map(stateOf).join("; "),
    detail: excerpts.slice(0, 4).join("\n") || undefined,
    sign: digest(failing.map(({ receipt, status }) => (receipt ? failureOf(receipt) : status)).join()),
  };
}

/** Probes decide, where there are any. Even then a refusal is tried once more, as the service may be just back. */
async function outageBehind(run: Run, failing: readonly Standing[]): Promise<StageFault | undefined> {
  const probed = await probeEnvironment(run);
  if (probed) return probed;

  const { task, repo } = run;
  const isVouchedFor = (repo.config.tasks?.environment.length ?? 0) > 0 && task.outages > 0;
  for (const standing of failing) {
    const { check, status, receipt } = standing;
    const log = receipt && status === "failed" && !isVouchedFor ? logPathOf(repo.evidenceStore, receipt) : undefined;
    const refusal = log && refusalIn(orUndefined(() => readFileSync(log, "utf8")) ?? "");
    const cause =
      status === "blocked" ? stateOf(standing) : refusal && `check ${check.name} could not reach a service: ${refusal}`;
    if (!cause) continue;

    // No wait would install them.
    const advice = status === "blocked" ? adviceOnSetup(repo) : undefined;
    const fault: StageFault = { type: "environment", cause, detail: receipt?.excerpt, guessed: true };
    return advice ? { ...fault, cause: `${plain(cause, 300)}. ${advice}`, lasting: true } : fault;
  }
  return undefined;
}

export async function probeEnvironment({ repo }: Run): Promise<StageFault | undefined> {
  for (const name of repo.config.tasks?.environment ?? []) {
    const factStore = openFactStore(repo, { mayRun: true });
    await readProbes(factStore, [name], true);

    const probe = probeNamed(factStore, name);
    const reading = probe && freshReading(factStore, probe);
    if (!reading) return { type: "environment", cause: `probe ${name} is not as it was trusted`, lasting: true };
    if ("failure" in reading) return { type: "environment", cause: `probe ${name} failed, as ${reading.failure}` };
  }
  return undefined;
}
