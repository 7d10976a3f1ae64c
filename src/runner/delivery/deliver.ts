/** Whatever the workflow, changed files are delivered only with the task's checks passing on the commit that has them. */
import { type Condition, has, mainStages, type Stage } from "../../tasks/contract.ts";
import type { Delivery, StageFault } from "../../tasks/events.ts";
import { git } from "../../workspace/git.ts";
import { draftOf, writePage } from "../commit.ts";
import { judgeConditions } from "../conditions.ts";
import { catchUp, conclude, concludeWith, type Run } from "../context.ts";
import { describeFinding, findingsOf } from "../findings.ts";
import { marksLeft } from "../forest/conflicts.ts";
import { IN_THE_WAY } from "../forest/integration.ts";
import { concernsOf, gateFor, isCovered } from "../gates.ts";
import { checkFresh } from "./fresh.ts";
import { commitAsUser } from "./user-commit.ts";

const CONDITIONS: readonly Condition[] = [
  { kind: "diff" },
  { kind: "scope", patterns: [] },
  { kind: "checks", names: [] },
];

export async function deliver(run: Run, last: Stage): Promise<StageFault | undefined> {
  const { task, files, repo, signal, integration } = run;
  const obstacle = integration?.obstacle();
  const fault: StageFault | undefined = obstacle
    ? { type: "environment", cause: obstacle, sign: IN_THE_WAY, lasting: true }
    : marksLeft(run);
  if (fault) return fault;

  const isForCode = mainStages(task.contract).some(
    (stage) => stage.access === "write" && (has(stage, "diff") || has(stage, "checks") || has(stage, "proof")),
  );
  const { tree, changed } = files.latest;
  const verdict = await judgeConditions(run, last, isForCode || changed.length > 0 ? CONDITIONS : []);
  if ("fault" in verdict) return verdict.fault;
  // The milestones must first be held against the files as they now are.
  if (signal.aborted || files.look().tree !== tree) return undefined;

  const unproven = changed.length > 0 ? await checkFresh(run) : undefined;
  if (unproven || signal.aborted) return unproven;
  if (!isCovered(task, tree, concernsOf(run)))
    return void conclude(run, { type: "asked", gate: gateFor(run, undefined, []) });

  catchUp(run);
  if (task.events.slice(run.decidedAt).some(({ actor }) => actor.kind !== "runner")) return undefined;

  const delivery: Delivery = {
    commit: "",
    tree,
    files: changed,
    leftOut: files.latest.leftOut.slice(0, 200),
    findings: findingsOf(run).map(describeFinding),
  };
  const delivered = { ...task, delivery, troubles: [] };
  const commit = await commitAsUser(run, draftOf(run, delivered), delivered);
  if (typeof commit !== "string") return commit;

  writePage(repo.worktree.root, delivered);
  // A branch can be checked out in only one worktree, and this one is now the user's.
  git(repo.worktree.root, ["update-ref", "--no-deref", "HEAD", commit]);
  concludeWith(run, integration?.prepareJoin(task, commit), [{ type: "delivered", ...delivery, commit }]);
  integration?.moveRef();
  return undefined;
}
