/** One fresh context's go at a stage. */

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentEnding } from "../hosts/drivers/driver.ts";
import { NOTICES_VARIABLE } from "../session/notices.ts";
import { AUDITOR, type Stage, stageNamed } from "../tasks/contract.ts";
import type { Attempt, AttemptWork, Payload, StageFault } from "../tasks/events.ts";
import { noticePath, taskFolder } from "../tasks/folder.ts";
import { currentStage, type Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { listOf, plain } from "../text/plain.ts";
import { formatDuration } from "../text/time.ts";
import { spendingIn } from "../workflow/report.ts";
import { storeFolder } from "../workspace/repository.ts";
import type { Player } from "./agents.ts";
import { briefFor } from "./brief.ts";
import { reclaimBranch, setAside, tipOf, writePage } from "./commit.ts";
import { conclude, type Run, record } from "./context.ts";
import { type Docket, docketOf, type Reported, takeReport } from "./reported.ts";
import { clearStaleLocks, lastCommit, relink } from "./worktree.ts";

/** More than enough to judge a stage's scope by. */
const MAX_CHANGED = 5000;

export async function makeAttempt(run: Run, stage: Stage): Promise<void> {
  const { task, repo, files, cast, signal } = run;
  const player = cast.get(stage.name);
  if (!player) throw new Error(`No agent is cast for the stage "${stage.name}".`);

  const docket = await docketOf(run, stage);
  const prompt = await briefFor(run, stage, docket, player.driver);
  writePage(repo.worktree.root, task);
  const begun: Attempt = {
    stage: stage.name,
    agent: player.name,
    model: player.model,
    head: tipOf(run) ?? lastCommit(task),
    tree: files.latest.tree,
  };
  const notices = noticePath(storeFolder(repo.worktree), task.id);
  rmSync(notices, { force: true });
  if (!conclude(run, { type: "attempted", ...begun })) return;

  const startedAt = Date.now();
  const ending = await drive(run, stage, player, prompt);
  const said = spendingIn(ending.report);
  const spending = {
    time: Date.now() - startedAt,
    cost: ending.cost ?? said.cost,
    tokens: ending.tokens ?? said.tokens,
  };
  const { changed, trespass } = await settle(run, stage, begun);
  const interruption = (cause: string): Payload => ({
    type: "interrupted",
    stage: stage.name,
    cause: causeWith(cause, trespass),
    tree: files.latest.tree,
    ...spending,
    changed,
    denied: ending.denied,
  });
  if (signal.aborted) return record(run, interruption(signal.reason));

  const { report, fault, facts }: Reported = trespass
    ? { facts: [], fault: { type: "agent", cause: trespass, sign: "trespass" } }
    : await outcomeOf(run, stage, docket, ending);
  const summary = report?.summary ?? (ending.message && plain(ending.message, 1000));
  const result: Payload = {
    type: "returned",
    ...begun,
    tree: files.latest.tree,
    ...spending,
    changed,
    denied: ending.denied,
    context: ending.context,
    report: { ...report, summary },
    fault,
    facts,
  };
  record(run, () =>
    isOutdated(run, stage, !existsSync(notices)) ? interruption("a correction came that it must begin from") : result,
  );
}

/** Whether a correction has reopened the stage under its agent. One that it has heard, and that is all its own, has not. */
function isOutdated({ task, decidedAt }: Run, stage: Stage, hasHeard: boolean): boolean {
  const touched = task.events
    .slice(decidedAt)
    .flatMap(({ payload }) => (payload.type === "amended" ? [...payload.reopens, ...payload.first] : []));
  return touched.includes(stage.name) && !(hasHeard && currentStage(task) === stage);
}

/** Closes the attempt of a runner that died. Its agent has been ended by now. */
export async function recoverAttempt(run: Run, begun: Attempt): Promise<void> {
  const { changed, trespass } = await settle(run, stageNamed(run.task.contract, begun.stage), begun);
  record(run, {
    type: "interrupted",
    stage: begun.stage,
    cause: causeWith("its runner died", trespass),
    tree: run.files.latest.tree,
    time: 0,
    changed,
  });
}

const causeWith = (cause: string, trespass: string | undefined) => (trespass ? `${cause}, and ${trespass}` : cause);

async function settle(
  run: Run,
  stage: Stage,
  begun: Attempt,
): Promise<Pick<AttemptWork, "changed"> & { trespass?: string }> {
  const { files, repo, task } = run;
  relink(repo.worktree);
  await clearStaleLocks(repo.worktree, task);
  reclaimBranch(run, begun.head, stage.access === "write");
  const { tree } = files.look();
  const changed = orUndefined(() => files.between(begun.tree, tree)) ?? [];
  if (stage.access === "write" || changed.length === 0) return { changed: changed.slice(0, MAX_CHANGED) };

  const ref = setAside(run, begun.tree, "a read-only stage");
  return {
    changed: [],
    trespass: `${listOf(changed)} changed during a read-only stage; that is undone, and kept as ${ref}`,
  };
}

/** The ids of all attempts at a task start with this. */
export const attemptPrefix = ({ id }: Task) => `${id}-`;

async function drive(run: Run, stage: Stage, { driver, ...agent }: Player, prompt: string): Promise<AgentEnding> {
  const { task, repo, program, watcher } = run;
  const { limits, budget } = task;
  const name = `${task.events.length}-${stage.name}`;
  const folder = taskFolder(storeFolder(repo.worktree), task.id);
  const scratch = join(folder, "scratch");
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true, mode: 0o700 });

  const left = (key: "time" | "cost" | "tokens") => limits[key] && limits[key] - budget[key];
  const timeout = Math.min(stage.timeout ?? limits.timeout, left("time") ?? Infinity);
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  const timer = setTimeout(stop, timeout);
  run.signal.addEventListener("abort", stop);
  if (run.signal.aborted) stop();

  watcher.onProgress(agent.name);
  const ending = await driver.run({
    ...agent,
    prompt,
    worktree: repo.worktree,
    access: stage.access,
    isolated: stage.role === AUDITOR,
    id: `${attemptPrefix(task)}${task.events.length}`,
    scratch,
    variables: {
      ...repo.variables,
      HOLDSTRUE_TASK: task.id,
      HOLDSTRUE_STAGE: stage.name,
      HOLDSTRUE_ROLE: stage.role,
      HOLDSTRUE_FEATURE: task.loop.current ?? "",
      HOLDSTRUE_USE_CASE: task.forest?.name ?? "",
      [NOTICES_VARIABLE]: noticePath(storeFolder(repo.worktree), task.id),
    },
    commands: repo.config.checks.flatMap(({ run, also }) => [run, ...also]),
    program,
    home: repo.home,
    cost: left("cost"),
    tokens: left("tokens"),
    signal: stopping.signal,
    onUsage: (usage) => watcher.onProgress(agent.name, usage),
  });
  clearTimeout(timer);
  run.signal.removeEventListener("abort", stop);

  rmSync(scratch, { recursive: true, force: true });
  writeFileSync(join(folder, `${name}.log`), ending.log);
  return ending.how === "aborted"
    ? { ...ending, how: "exhausted", cause: `its ${formatDuration(timeout)} ran out` }
    : ending;
}

const FAULTS: Readonly<Record<Exclude<AgentEnding["how"], "finished">, Omit<StageFault, "cause">>> = {
  crashed: { type: "agent" },
  exhausted: { type: "exhausted", sign: "exhausted" },
  aborted: { type: "exhausted", sign: "exhausted" },
  looping: { type: "stalled", sign: "looping" },
  unavailable: { type: "environment" },
  unusable: { type: "environment", lasting: true },
};

async function outcomeOf(run: Run, stage: Stage, docket: Docket, ending: AgentEnding): Promise<Reported> {
  const { how, cause = how, refused, until, context, report } = ending;
  const take = () => takeReport(run, stage, docket, { kind: "agent", ...context, agent: "" }, report);
  if (how === "finished") return take();

  // A command may well say why it failed and then exit with 1. What it approves so counts for nothing.
  const said: Reported = how === "crashed" && report && stage.role !== AUDITOR ? await take() : { facts: [] };
  const isExplained = said.fault && said.fault.type !== "agent";
  return isExplained ? said : { ...said, fault: { ...FAULTS[how], cause, refused, until } };
}
