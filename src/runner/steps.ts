/** Carries out one step. Each ends in an event, or leaves nothing that the same step cannot begin from again. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Condition, has, mainStages, type Stage } from "../tasks/contract.ts";
import type { Delivery, Fault } from "../tasks/events.ts";
import { constraintsUsedBy } from "../tasks/task.ts";
import { failureOf } from "../workflow/failure.ts";
import type { Step } from "../workflow/next.ts";
import { makeAttempt, recoverAttempt } from "./attempt.ts";
import { findingsOf } from "./checks.ts";
import { commitWork } from "./commit.ts";
import { judgeConditions } from "./conditions.ts";
import { conclude, type Run, record } from "./context.ts";
import { git } from "./git.ts";
import { isSetUp, setUp } from "./setup.ts";

export async function takeStep(run: Run, step: Step): Promise<void> {
  switch (step.kind) {
    case "recover":
      return recoverAttempt(run, step.attempt);
    case "expire":
      return conclude(run, { type: "expired" });
    case "lapse":
      return conclude(run, { type: "lapsed", stage: step.stage.name, cause: step.cause });
    case "commit":
      return record(run, { type: "committed", ...commitWork(run, run.task, run.task.uncommitted.join(" and ")) });
    case "wait":
      return wait(run, step.until);
    case "fail":
      return fail(run, step.stage, step.fault);
    case "attempt":
      return whenSetUp(run, step.stage, makeAttempt);
    case "judge":
      return whenSetUp(run, step.stage, judgeStage);
    case "deliver":
      return whenSetUp(run, step.stage, deliver);
    case "stop":
      return;
  }
}

async function wait({ signal, watcher, files }: Run, until: number): Promise<void> {
  watcher.onProgress("waiting for the environment");
  await sleep(until - Date.now() + 1, undefined, { signal }).catch(() => undefined);
  files.look();
}

function fail(run: Run, stage: Stage, fault: Fault): void {
  conclude(run, { type: "failed", failure: failureOf(run.task, stage, fault, run.files.latest.tree) });
}

/** If the set-up has yet to run, that is the whole step. */
async function whenSetUp(run: Run, stage: Stage, work: (run: Run, stage: Stage) => Promise<void>): Promise<void> {
  const { site, task, files, signal, watcher } = run;
  const { setup } = site.config;
  if (setup === undefined || isSetUp(site, setup)) return work(run, stage);

  watcher.onProgress("setup");
  const fault = await setUp(site, task.base, setup, "the setup command", signal);
  files.forget();
  if (fault) fail(run, stage, fault);
}

async function judgeStage(run: Run, stage: Stage): Promise<void> {
  const { task, files } = run;
  const verdict = await judgeConditions(run, stage, stage.exit);
  if ("fault" in verdict) return fail(run, stage, verdict.fault);
  if ("pending" in verdict) return conclude(run, { type: "examined", stage: stage.name, tree: files.latest.tree });

  const milestone = {
    name: stage.name,
    dependsOn: stage.needs,
    constraints: constraintsUsedBy(task, stage),
    basis: files.basisOf(stage),
    evidence: verdict.evidence,
  };
  conclude(run, { type: "passed", milestone });
}

/** Whatever the workflow, changed files are delivered only with the task's checks passing on those very files. */
async function deliver(run: Run, last: Stage): Promise<void> {
  const { task, files, site, signal } = run;
  const isForCode = mainStages(task.contract).some(
    (stage) => stage.access === "write" && (has(stage, "diff") || has(stage, "checks")),
  );
  const { tree, changed } = files.latest;
  const conditions: Condition[] = [{ kind: "diff" }, { kind: "scope", patterns: [] }, { kind: "checks", names: [] }];
  const verdict = await judgeConditions(run, last, isForCode || changed.length > 0 ? conditions : []);
  if ("fault" in verdict) return fail(run, last, verdict.fault);
  // The milestones must first be held against the files as they now are.
  if (signal.aborted || files.look().tree !== tree) return;

  const delivery: Delivery = {
    commit: "",
    tree,
    files: changed,
    leftOut: files.latest.leftOut.slice(0, 200),
    findings: findingsOf(run),
  };
  const { commit } = commitWork(run, { ...task, delivery, troubles: [] }, "the delivery");
  // A branch can be checked out in only one worktree, and this one is now the user's.
  git(site.worktree.root, ["update-ref", "--no-deref", "HEAD", commit]);
  conclude(run, { type: "delivered", ...delivery, commit });
}
