/** Runs one task, alone or as part of a forest. */

import { askInPlace } from "../cli/tasks/gate.ts";
import { assertTrusted, type Opened } from "../cli/tasks/task.ts";
import { obtainConsent } from "../cli/terminal/consent.ts";
import { interruption } from "../cli/terminal/invocation.ts";
import { Progress } from "../cli/terminal/progress.ts";
import { say } from "../cli/terminal/report.ts";
import { CONFIG_FILE } from "../config/config.ts";
import type { Actor } from "../facts/fact.ts";
import { assertPerson, callerIn, isAtTerminal } from "../hosts/caller.ts";
import { thisProgram } from "../program.ts";
import { repoOf } from "../session/open-repo.ts";
import type { Database } from "../store/database.ts";
import { nounOf } from "../tasks/chain.ts";
import type { Payload } from "../tasks/events.ts";
import { loadForest } from "../tasks/forest/forest.ts";
import { isForked } from "../tasks/forks.ts";
import { lockTask } from "../tasks/lock.ts";
import { append, refresh } from "../tasks/log.ts";
import { isOver, needsRetry, requiredChecks, type Status, type Task } from "../tasks/task.ts";
import { listOf } from "../text/plain.ts";
import type { Repo } from "../tree/repo.ts";
import { assertParts, type Cast, castOf } from "./agents.ts";
import { lookAtGate } from "./decide.ts";
import { Integration } from "./forest/integration.ts";
import { notifyOfRun } from "./notify.ts";
import { changedPins, pinChecks, pinnedRepo } from "./pins.ts";
import { runTask } from "./run.ts";

export interface RunOptions {
  /** By role or stage, and by "" for the rest. */
  readonly agent?: Readonly<Record<string, string>>;
  readonly retry?: boolean;
  readonly repin?: boolean;
  readonly unsandboxedChecks?: boolean;
  readonly jobs?: number;
  /** A server's address. The rest are only for that. `heartbeat` is in seconds. */
  readonly temporal?: string;
  readonly namespace?: string;
  readonly taskQueue?: string;
  readonly remote?: string;
  readonly heartbeat?: number;
}

export const EXIT_CODES: Readonly<Record<Status, number>> = {
  done: 0,
  failed: 1,
  cancelled: 1,
  ready: 1,
  running: 1,
  waiting: 3,
};

/** Does `work` while no other runner has the task or forest. */
export async function holding<Result>({ store }: Opened, id: string, work: () => Promise<Result>): Promise<Result> {
  const release = lockTask(store, id);
  if (!release)
    throw new Error(`Another runner has ${nounOf(id)} ${id}. \`holdstrue task show ${id}\` says how far it is.`);
  return work().finally(release);
}

/** Returns the exit code that is due if it was interrupted, or has a fork. */
export function runAlone(opened: Opened, task: Task, options: RunOptions): Promise<number | undefined> {
  const { database, worktree } = opened;
  const [caller, repo] = [callerIn(worktree), repoOf(worktree)];
  const integration = task.forest && new Integration(database, repo, loadForest(database, task.forest.id));
  const setting = { database, repo, caller, integration };

  return holding(opened, task.id, async () => {
    if (isForked(opened.store, task.id)) return EXIT_CODES.waiting;
    integration?.assertMember(task);

    const mayAsk = task.gate && (options.agent || isAtTerminal(caller));
    if (!(await hasStep(setting, task, options)) && !(mayAsk && task.gate)) return undefined;

    assertMayRun(repo, caller, options);
    assertParts([task.contract], options.agent ?? {});
    const { cast, pinned, start } = prepare(setting, task, options);
    await obtainConsent(pinned, [...cast.values()], caller, options.unsandboxedChecks);
    start();

    const signal = interruption();
    async function goesOn(): Promise<boolean> {
      const mayAsk = task.gate && !signal.aborted && isAtTerminal(caller);
      const answer = mayAsk && (await askInPlace({ database, task, repo, by: caller }));
      return answer === "decided" || answer === "elsewhere";
    }
    do {
      const [watcher, known] = [new Progress(task), task.events.length];
      await runTask({ ...setting, task, cast, program: thisProgram(), signal, watcher }).finally(() =>
        watcher.finish(),
      );
      notifyOfRun(database, repo, task.id, known);
    } while (await goesOn());

    if (task.limits.cost && !task.limits.tokens && task.total.attempts > 0 && task.total.cost === 0)
      say('No agent has reported a cost, so the limit "cost" bounds nothing. Set "tokens" too.');
    return signal.aborted ? signal.reason : undefined;
  });
}

/** `site` is the user's own. */
interface Setting {
  readonly database: Database;
  readonly repo: Repo;
  readonly caller: Actor;
  readonly integration?: Integration;
}

/** A script may run a task every minute until its gate is decided, and that is to leave no trace. */
export async function hasStep(
  { database, repo, integration }: Setting,
  task: Task,
  options: RunOptions,
): Promise<boolean> {
  refresh(database, task);
  if (isOver(task) || (needsRetry(task) && !options.retry)) return false;
  if (!task.gate || options.repin || options.retry || integration?.arrivalsFor(task).shared.length) return true;
  return (await lookAtGate({ database, task, repo })).lapsed !== undefined;
}

export function assertMayRun(repo: Repo, caller: Actor, { retry, repin }: RunOptions): void {
  const { config } = repo;
  if (retry) assertPerson(caller, "renew a task's budgets");
  if (repin) assertPerson(caller, "change the checks that a task has pinned");
  if (repin || config.problem || !config.everTrusted) assertTrusted(repo);
  if (!config.trusted && config.everTrusted)
    say(`${CONFIG_FILE} has changed since you trusted it, and the change does not apply.`);
}

/** Throws if the task cannot run here. Nothing is logged until `start`. */
export function prepare(
  { database, repo, caller }: Setting,
  task: Task,
  { retry = false, repin = false, agent }: RunOptions,
): { cast: Cast; pinned: Repo; start(): void } {
  const checks = repin ? pinChecks(repo.config, task, requiredChecks(task)) : task.checks;
  const pinned = pinnedRepo(repo, { ...task, checks });
  const changed = changedPins(repo, { ...task, checks });
  if (changed.length > 0)
    say(`The task keeps ${listOf(changed)} as it pinned them. --repin takes the config's present checks.`);

  const agents = { ...task.agents, ...agent };
  const payloads: Payload[] = [{ type: "started", agents, retry }];
  if (repin) payloads.unshift({ type: "repinned", checks });
  return {
    pinned,
    cast: castOf(task.contract, pinned.config, agents),
    start: () => append(database, task, caller, () => (isOver(task) ? [] : payloads)),
  };
}
