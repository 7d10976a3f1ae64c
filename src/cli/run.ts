import { listOf, plain } from "../basis/plain.ts";
import { CONFIG_FILE, verifyMode } from "../config/config.ts";
import type { Site } from "../evidence/site.ts";
import type { Actor } from "../facts/fact.ts";
import { type Cast, castOf } from "../runner/agents.ts";
import { lookAtGate } from "../runner/decide.ts";
import { changedPins, pinChecks, pinnedSite } from "../runner/pins.ts";
import { runTask } from "../runner/run.ts";
import type { Payload } from "../tasks/events.ts";
import { hold } from "../tasks/hold.ts";
import { append, findTask, refresh } from "../tasks/log.ts";
import { isOver, requiredChecks, type Status, statusOf, type Task } from "../tasks/task.ts";
import { ask, assertPerson, callerIn, isAtTerminal } from "./caller.ts";
import { siteOf } from "./config.ts";
import { askInPlace } from "./gate.ts";
import { thisProgram } from "./installation.ts";
import { interruption } from "./interruption.ts";
import { Progress } from "./progress.ts";
import type { Report } from "./report.ts";
import { assertTrusted, type Opened, openTasks, reportCard } from "./task.ts";

export interface RunOptions {
  /** By role or stage, and by "" for the rest. */
  readonly agent?: Readonly<Record<string, string>>;
  readonly retry?: boolean;
  readonly repin?: boolean;
  readonly unsandboxedChecks?: boolean;
}

const EXIT_CODES: Readonly<Record<Status, number>> = {
  done: 0,
  failed: 1,
  cancelled: 1,
  ready: 1,
  running: 1,
  waiting: 3,
};

export async function run(id: string, options: RunOptions): Promise<Report> {
  const opened = openTasks();
  const task = findTask(opened.database, id);
  const release = hold(opened.store, task.id);
  if (!release)
    throw new Error(`Another runner has task ${task.id}. \`holdstrue task show ${task.id}\` says how far it is.`);

  let signal: AbortSignal | undefined;
  try {
    refresh(opened.database, task);
    const isStuck = task.halt && task.halt.type !== "environment" && !options.retry;
    if (!isOver(task) && !isStuck && !(await staysAtGate(opened, task, options)))
      signal = await carryOn(opened, task, options);
  } finally {
    release();
  }
  return { ...reportCard(opened, task), exitCode: signal?.aborted ? signal.reason : EXIT_CODES[statusOf(task, false)] };
}

/** A script may run a task every minute until its gate is decided, and that is to leave no trace. */
async function staysAtGate({ database, worktree }: Opened, task: Task, options: RunOptions): Promise<boolean> {
  if (!task.gate || options.repin || options.retry || options.agent || isAtTerminal(callerIn(worktree))) return false;
  return (await lookAtGate({ database, task, site: siteOf(worktree) })).lapsed === undefined;
}

async function carryOn({ database, worktree }: Opened, task: Task, options: RunOptions): Promise<AbortSignal> {
  const { retry = false, repin = false } = options;
  const caller = callerIn(worktree);
  const own = siteOf(worktree);
  if (retry) assertPerson(caller, "renew a task's budgets");
  if (repin) assertPerson(caller, "change the checks that a task has pinned");
  if (repin || own.config.problem || !own.config.everTrusted) assertTrusted(own);
  if (!own.config.trusted && own.config.everTrusted)
    say(`${CONFIG_FILE} has changed since you trusted it, and the change does not apply.`);

  const checks = repin ? pinChecks(own.config, task, requiredChecks(task)) : task.checks;
  const site = pinnedSite(own, { ...task, checks });
  const changed = changedPins(own, { ...task, checks });
  if (changed.length > 0)
    say(`The task keeps ${listOf(changed)} as it pinned them. --repin takes the config's present checks.`);

  const agents = { ...task.agents, ...options.agent };
  const cast = castOf(task.contract, site.config, agents);
  await obtainConsent(site, cast, caller, options);

  const repinning: Payload[] = repin ? [{ type: "repinned", checks }] : [];
  append(database, task, caller, () => (isOver(task) ? [] : [...repinning, { type: "started", agents, retry }]));
  const signal = interruption();
  const asks = async () =>
    task.gate && !signal.aborted && isAtTerminal(caller) && askInPlace({ database, task, site: own, by: caller });
  do {
    const watcher = new Progress(task);
    await runTask({ database, task, site, cast, program: thisProgram(), signal, watcher }).finally(() =>
      watcher.finish(),
    );
  } while (await asks());

  if (task.limits.cost && !task.limits.tokens && task.total.attempts > 0 && task.total.cost === 0)
    say('No agent has reported a cost, so the limit "cost" bounds nothing. Set "tokens" too.');
  return signal;
}

function say(line: string): void {
  process.stderr.write(`${plain(line, 1000)}\n`);
}

/** Checks run code that the agent wrote, and we run them outside the sandbox that the agent is kept in. */
async function obtainConsent(
  { config, worktree, home }: Site,
  cast: Cast,
  caller: Actor,
  options: RunOptions,
): Promise<void> {
  const sandboxed = [...cast.values()].find(({ driver }) => driver.sandboxes(worktree.root, home));
  const hasCommands = config.checks.length + config.probes.length > 0;
  if (!hasCommands || config.sandbox !== undefined || verifyMode(config, () => sandboxed !== undefined) === "run")
    return;

  const why = sandboxed
    ? `${sandboxed.name} works in a sandbox, but holdstrue would run the checks, and so its code, outside that.`
    : `The config says "verify: ask", but holdstrue itself runs a task's checks.`;
  if (options.unsandboxedChecks) return assertPerson(caller, "consent to checks outside a sandbox");
  if (isAtTerminal(caller) && /^y(es)?$/i.test((await ask(`${why} Allow it? [y/N] `)) ?? "")) return;
  throw new Error(`${why} Allow it with --unsandboxed-checks, or set "verify: run" or "sandbox:" in ${CONFIG_FILE}.`);
}
