/** Carries out one step. Each ends in an event, or leaves nothing that the same step cannot begin from again. */
import { setTimeout as sleep } from "node:timers/promises";
import { shellQuote } from "../shell/quote.ts";
import { CLARIFY, type Condition, has, mainStages, type Stage } from "../tasks/contract.ts";
import type { Delivery, Payload, StageFault } from "../tasks/events.ts";
import { settlerOf } from "../tasks/merges.ts";
import { constraintsUsedBy } from "../tasks/task.ts";
import { proposalOf } from "../workflow/correction.ts";
import { failureOf } from "../workflow/failure.ts";
import { proofInHand } from "../workflow/feature-reports.ts";
import type { Step } from "../workflow/next.ts";
import { constraintsIn } from "../workflow/report.ts";
import { git } from "../workspace/git.ts";
import { makeAttempt, recoverAttempt } from "./attempt.ts";
import { commitWork } from "./commit.ts";
import { judgeConditions } from "./conditions.ts";
import { catchUp, conclude, concludeWith, type Run, record } from "./context.ts";
import { proveFeature, surveyMarks } from "./features.ts";
import { describeFinding, findingsOf } from "./findings.ts";
import { marksLeft } from "./forest/conflicts.ts";
import { IN_THE_WAY } from "./forest/integration.ts";
import { beginMerge, endMerge } from "./forest/merge.ts";
import { concernsOf, gateFor, isCovered } from "./gates.ts";
import { designedImpact } from "./impact.ts";
import { flawInScript, scriptsBehind } from "./scripts.ts";
import { isSetUp, setUp } from "./setup.ts";

export async function takeStep(run: Run, step: Step): Promise<void> {
  switch (step.kind) {
    case "recover":
      return recoverAttempt(run, step.attempt);
    case "expire":
      return void conclude(run, { type: "expired" });
    case "lapse":
      return void conclude(run, { type: "lapsed", stage: step.stage, cause: step.cause });
    case "pick":
      return void conclude(run, { type: "picked", feature: step.feature, tree: run.files.latest.tree });
    case "commit":
      return record(run, { type: "committed", ...commitWork(run, run.task, run.task.uncommitted.join(" and ")) });
    case "merge":
      return run.integration && beginMerge(run, run.integration);
    case "unpack":
      return endMerge(run, step.merge);
    case "wait":
      return wait(run, step.until);
    case "fail":
      return fail(run, step.stage, step.fault);
    case "attempt":
      return whenSetUp(run, step.stage, makeAttempt);
    case "judge":
      return whenSetUp(run, step.stage, judgeStage);
    case "survey":
      return whenSetUp(run, step.stage, survey);
    case "mark":
      return whenSetUp(run, step.stage, markFeature);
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

function fail(run: Run, stage: Stage, fault: StageFault): void {
  conclude(run, { type: "failed", failure: failureOf(run.task, stage, fault, run.files.latest.tree) });
}

/** If a part of the set-up has yet to run in this worktree, that is the whole step. */
async function whenSetUp(run: Run, stage: Stage, work: (run: Run, stage: Stage) => Promise<void>): Promise<void> {
  const { repo, task, files, signal, watcher } = run;
  const due = preparationsFor(run, stage).find(({ command }) => !isSetUp(repo, command));
  if (!due) return work(run, stage);

  const flaw = due.isScript && flawInScript(run, due.name);
  if (flaw) return fail(run, stage, flaw);

  watcher.onProgress(due.name);
  const fault = await setUp(repo, task, due.command, due.name, signal);
  files.forget();
  if (fault) fail(run, stage, { ...fault, guessed: due.isScript });
}

/** The config's command, and the script of each stage that has been reached, and so has a live approval above it. */
function preparationsFor(
  { repo, task, files }: Run,
  current: Stage,
): { name: string; command: string; isScript?: true }[] {
  const { setup } = repo.config;
  const scripts = task.contract.stages.flatMap(({ name, script }) => {
    if (script === undefined || (name !== current.name && !task.milestones.has(name))) return [];
    // The hash makes it another command when the file is another.
    return {
      name: script,
      command: `bash ./${shellQuote(script)} # ${files.latest.present.hashOf(script)}`,
      isScript: true as const,
    };
  });
  // What other tasks have brought may need what is not installed yet.
  const command = task.merged ? `${setup}\n# ${task.base}` : `${setup}`;
  return [...(setup === undefined ? [] : [{ name: "the setup command", command }]), ...scripts];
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

/** Whatever the workflow, changed files are delivered only with the task's checks passing on those very files. */
async function deliver(run: Run, last: Stage): Promise<void> {
  const { task, files, repo, signal, integration } = run;
  const obstacle = integration?.obstacle();
  const fault: StageFault | undefined = obstacle
    ? { type: "environment", cause: obstacle, sign: IN_THE_WAY, lasting: true }
    : marksLeft(run);
  if (fault) return fail(run, last, fault);

  const isForCode = mainStages(task.contract).some(
    (stage) => stage.access === "write" && (has(stage, "diff") || has(stage, "checks") || has(stage, "proof")),
  );
  const { tree, changed } = files.latest;
  const conditions: Condition[] = [{ kind: "diff" }, { kind: "scope", patterns: [] }, { kind: "checks", names: [] }];
  const verdict = await judgeConditions(run, last, isForCode || changed.length > 0 ? conditions : []);
  if ("fault" in verdict) return fail(run, last, verdict.fault);
  // The milestones must first be held against the files as they now are.
  if (signal.aborted || files.look().tree !== tree) return;

  if (!isCovered(task, tree, concernsOf(run)))
    return void conclude(run, { type: "asked", gate: gateFor(run, undefined, []) });
  catchUp(run);
  if (task.events.slice(run.decidedAt).some(({ actor }) => actor.kind !== "runner")) return;

  const delivery: Delivery = {
    commit: "",
    tree,
    files: changed,
    leftOut: files.latest.leftOut.slice(0, 200),
    findings: findingsOf(run).map(describeFinding),
  };
  const { commit } = commitWork(run, { ...task, delivery, troubles: [] }, "the delivery");
  // A branch can be checked out in only one worktree, and this one is now the user's.
  git(repo.worktree.root, ["update-ref", "--no-deref", "HEAD", commit]);
  concludeWith(run, integration?.prepareJoin(task, commit), [{ type: "delivered", ...delivery, commit }]);
  integration?.moveRef();
}
