/** What must hold before a task runs, alone or as part of a forest, and the events with which a run begins. */

import { CONFIG_FILE } from "../config/config.ts";
import type { Actor } from "../facts/fact.ts";
import { assertPerson } from "../hosts/caller.ts";
import type { Payload } from "../tasks/events.ts";
import { append, refresh } from "../tasks/log.ts";
import { isOver, needsRetry, requiredChecks, type Task } from "../tasks/task.ts";
import { listOf } from "../text/plain.ts";
import type { Repo } from "../tree/repo.ts";
import { type Cast, castOf } from "./agents.ts";
import { lookAtGate } from "./decide.ts";
import type { Integration } from "./forest/integration.ts";
import type { Frontend } from "./frontend.ts";
import { changedPins, pinChecks, pinnedRepo } from "./pins.ts";
import { assertTrusted, type Project } from "./project.ts";

export interface TaskRunOptions {
  /** By role or stage, and by "" for the rest. */
  readonly agent?: Readonly<Record<string, string>>;
  readonly retry?: boolean;
  readonly repin?: boolean;
  readonly unsandboxedChecks?: boolean;
  /** Whether to run it although another machine has claimed it. */
  readonly takeOver?: boolean;
  /** How many of a forest's tasks run at once. */
  readonly jobs?: number;
}

/** Who has asked for a run, in which project, and with what options. Its `repo` is the user's own checkout. */
export interface RunRequest extends Project {
  readonly caller: Actor;
  readonly frontend: Frontend;
  readonly options: TaskRunOptions;
}

/** A script may run a task every minute until its gate is decided, and that is to leave no trace. */
export async function hasStep(
  { database, repo, options }: RunRequest,
  task: Task,
  integration: Integration | undefined,
): Promise<boolean> {
  refresh(database, task);
  if (isOver(task) || (needsRetry(task) && !options.retry)) return false;
  if (!task.gate || options.repin || options.retry || integration?.arrivalsFor(task).shared.length) return true;

  const { lapsed } = await lookAtGate({ database, task, repo });
  return lapsed !== undefined;
}

export function assertMayRun({ repo, caller, frontend, options: { retry, repin } }: RunRequest): void {
  const { config } = repo;
  if (retry) assertPerson(caller, "renew a task's budgets");
  if (repin) assertPerson(caller, "change the checks that a task has pinned");
  if (repin || config.problem || !config.everTrusted) assertTrusted(repo);
  if (!config.trusted && config.everTrusted)
    frontend.say(`${CONFIG_FILE} has changed since you trusted it, and the change does not apply.`);
}

/** Who will play each stage, and the repository with the task's own checks. It logs nothing. Throws if the task cannot run here. */
export function prepareRun({ repo, frontend, options }: RunRequest, task: Task): { cast: Cast; pinned: Repo } {
  const checks = options.repin ? presentChecks(repo, task) : task.checks;
  const pinned = pinnedRepo(repo, { ...task, checks });
  const changed = changedPins(repo, { ...task, checks });
  if (changed.length > 0)
    frontend.say(`The task keeps ${listOf(changed)} as it pinned them. --repin takes the config's present checks.`);

  return { pinned, cast: castOf(task.contract, pinned.config, { ...task.agents, ...options.agent }) };
}

export function logStart({ database, repo, caller, options }: RunRequest, task: Task): void {
  const { retry = false, repin, agent } = options;
  const payloads: Payload[] = [{ type: "started", agents: { ...task.agents, ...agent }, retry }];
  if (repin) payloads.unshift({ type: "repinned", checks: presentChecks(repo, task) });
  append(database, task, caller, () => (isOver(task) ? [] : payloads));
}

function presentChecks({ config }: Repo, task: Task): Task["checks"] {
  return pinChecks(config, task, requiredChecks(task));
}
