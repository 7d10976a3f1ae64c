/** Carries out one step. Each ends in an event, or leaves nothing that the same step cannot begin from again. */
import { setTimeout as sleep } from "node:timers/promises";
import { CLARIFY, type Stage } from "../tasks/contract.ts";
import type { Payload, StageFault } from "../tasks/events.ts";
import { settlerOf } from "../tasks/merges.ts";
import { constraintsUsedBy } from "../tasks/task.ts";
import { proposalOf } from "../workflow/correction.ts";
import { failureOf } from "../workflow/failure.ts";
import { proofInHand } from "../workflow/feature-reports.ts";
import type { Step } from "../workflow/next.ts";
import { constraintsIn } from "../workflow/report.ts";
import { makeAttempt, recoverAttempt } from "./attempt.ts";
import { commitMilestone } from "./commit.ts";
import { judgeConditions } from "./conditions.ts";
import { conclude, type Run, record } from "./context.ts";
import { deliver } from "./delivery/deliver.ts";
import { noteAgentsGitSetup, usersGitSetup } from "./delivery/git-setup.ts";
import { proveFeature, surveyMarks } from "./features.ts";
import { marksLeft } from "./forest/conflicts.ts";
import { beginMerge, endMerge } from "./forest/merge.ts";
import { gateFor } from "./gates.ts";
import { designedImpact } from "./impact.ts";
import { isVettingDue, vet } from "./preflight/vet.ts";
import { setUpNext } from "./preparations.ts";
import { flawInScript, scriptsBehind } from "./scripts.ts";

export async function takeStep(run: Run, step: Step): Promise<void> {
  switch (step.kind) {
    case "recover":
      noteAgentsGitSetup(run.repo);
      return recoverAttempt(run, step.attempt);
    case "expire":
      return void conclude(run, { type: "expired" });
    case "lapse":
      return void conclude(run, { type: "lapsed", stage: step.stage, cause: step.cause });
    case "pick":
      return void conclude(run, { type: "picked", feature: step.feature, tree: run.files.latest.tree });
    case "commit":
      return record(run, { type: "committed", ...commitMilestone(run) });
    case "merge":
      return run.integration && beginMerge(run, run.integration);
    case "unpack":
      return endMerge(run, step.merge);
    case "wait":
      return wait(run, step.until);
    case "fail":
      return fail(run, step.stage, step.fault);
    case "attempt":
      return whenSetUp(run, step.stage, attempt);
    case "judge":
      return whenSetUp(run, step.stage, judgeStage);
    case "survey":
      return whenSetUp(run, step.stage, survey);
    case "mark":
      return whenSetUp(run, step.stage, markFeature);
    case "deliver":
      return whenSetUp(run, step.stage, deliverOrFail);
    case "stop":
      return;
  }
}

async function wait({ signal, watcher, files }: Run, until: number): Promise<void> {
  watcher.onProgress("waiting for the environment");
  await sleep(until - Date.now() + 1, undefined, { signal }).catch(() => undefined);
  files.look();
}

function fail(run: Run, stage: Stage, fault: StageFault): void {
  conclude(run, { type: "failed", failure: failureOf(run.task, stage, fault, run.files.latest.tree) });
}

/** If a part of the set-up has yet to run in this worktree, or the base to be vetted, that is the whole step. */
async function whenSetUp(run: Run, stage: Stage, work: (run: Run, stage: Stage) => Promise<void>): Promise<void> {
  const prepared = await setUpNext(run, stage);
  if (prepared === "ready" && !(work === attempt && isVettingDue(run))) return work(run, stage);

  const fault = prepared === "ready" ? await vet(run) : prepared;
  if (typeof fault === "object") fail(run, stage, fault);
}

async function attempt(run: Run, stage: Stage): Promise<void> {
  usersGitSetup(run.repo);
  await makeAttempt(run, stage).finally(() => noteAgentsGitSetup(run.repo));
}

async function survey(run: Run, stage: Stage): Promise<void> {
  const fault = await surveyMarks(run);
  if (fault) fail(run, stage, fault);
}

/** On the files as they are, whatever its stages saw. */
async function markFeature(run: Run, last: Stage): Promise<void> {
  const { task, files } = run;
  const { tree } = files.latest;
  const fault = await proveFeature(run);
  if (fault) fail(run, last, fault);
  else if (files.latest.tree === tree)
    conclude(run, { type: "marked", feature: task.loop.current ?? "", proof: proofInHand(task), tree });
}

async function judgeStage(run: Run, stage: Stage): Promise<void> {
  const { task, files } = run;
  const marks = stage.name === settlerOf(task.contract) && marksLeft(run);
  if (marks) return fail(run, stage, marks);

  const verdict = await judgeConditions(run, stage, stage.exit);
  if ("fault" in verdict) return fail(run, stage, verdict.fault);
  if ("pending" in verdict) return void conclude(run, { type: "examined", stage: stage.name, tree: files.latest.tree });

  const [flaw] = stage.gate ? scriptsBehind(run, stage).flatMap((script) => flawInScript(run, script) ?? []) : [];
  if (flaw) return fail(run, stage, flaw);

  const approval = task.approvals.get(stage.name);
  if (stage.gate && !approval)
    return void conclude(run, { type: "asked", gate: gateFor(run, stage, verdict.evidence) });

  const designed = await designedImpact(run, stage);
  if ("fault" in designed) return fail(run, stage, designed.fault);

  const proposal =
    stage.name === CLARIFY ? proposalOf(task, constraintsIn(task.results.get(CLARIFY)?.report)) : undefined;
  const milestone = {
    name: stage.name,
    ...designed,
    dependsOn: stage.needs,
    constraints: constraintsUsedBy(task, stage),
    basis: approval?.gate.basis ?? files.basisOf(stage),
    evidence: [
      ...verdict.evidence,
      ...(approval ? [`${approval.by} approved`] : []),
      ...(stage.script ? [`${stage.script} ran`] : []),
    ],
  };
  const proposed: Payload[] = proposal ? [{ type: "proposed", ...proposal }] : [];
  conclude(run, { type: "passed", milestone }, ...(verdict.consequences ?? []), ...proposed);
}

async function deliverOrFail(run: Run, last: Stage): Promise<void> {
  const fault = await deliver(run, last);
  if (fault) fail(run, last, fault);
}
