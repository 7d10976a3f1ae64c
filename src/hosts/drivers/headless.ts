import { isSwitchedOff } from "../../config/policy.ts";
import { safe } from "../../evidence/checks/capture.ts";
import type { Context } from "../../ledger/records/sessions.ts";
import { orUndefined } from "../../text/errors.ts";
import { findProgram } from "../../workspace/programs.ts";
import type { Fields } from "../payload.ts";
import { drivenCommand, HOOKS_VARIABLE } from "../settings/hook-command.ts";
import { hooksFor, stopEventOf } from "../settings/hook-list.ts";
import type { Setup } from "../settings/setup.ts";
import { denialsOf, noteInLedger } from "./denials.ts";
import type { AgentEnding, Assignment, Driver } from "./driver.ts";
import { reportIn } from "./final-report.ts";
import { type LedgerActivity, readActivity } from "./ledger-activity.ts";
import { loginFailure } from "./model-failure.ts";
import {
  type AgentProgress,
  applyUpdate,
  type ProgressUpdate,
  reasonToEnd,
  sharesOf,
  startProgress,
  usageOf,
} from "./progress.ts";
import {
  type AgentExit,
  type AgentOutcome,
  environmentFor,
  inFolder,
  outcome,
  outcomeOfExit,
  type Supervised,
  supervise,
} from "./supervise.ts";

/** All that a driver needs to know of a host that prints JSON lines. Its program has the name of its `setup`. */
export interface Headless {
  readonly setup: Pick<Setup, "name" | "title">;
  /** What a person should look at when our hooks do not fire. */
  readonly hooksAdvice: string;
  /** The command by which a person logs in. */
  readonly logIn: string;
  readonly sandboxes: Driver["sandboxes"];
  readonly whyNotCollecting?: Driver["whyNotCollecting"];
  /** The signal at which it still says what it has used. */
  readonly endWith?: Supervised["endWith"];
  /** More of its environment. `folder` is for files that last as long as the run. */
  variables?(assignment: Assignment, folder: string): NodeJS.ProcessEnv;
  /** The prompt comes on stdin. Throws, in words for a person, if the host cannot be set up. */
  args(assignment: Assignment, env: NodeJS.ProcessEnv, folder: string): readonly string[] | Promise<readonly string[]>;
  /** Makes a reader of what one run prints. */
  reader(assignment: Assignment): (line: Fields) => ProgressUpdate[];
  /** For a host that prints too little: makes a reader of what its transcripts have gained. */
  follow?(assignment: Assignment): (contexts: readonly Context[]) => ProgressUpdate[];
}

export function headlessDriver(host: Headless): Driver {
  const { name, title } = host.setup;
  return {
    reports: "message",
    hooked: true,
    sandboxes: host.sandboxes,
    whyNotCollecting: host.whyNotCollecting,
    obstacle() {
      if (isSwitchedOff(process.env)) return `HOLDSTRUE_OFF is set, so ${title} would run with no ledger. Unset it.`;
      return findProgram(name)
        ? undefined
        : `\`${name}\` is not on the PATH. Install ${title}, or choose another agent.`;
    },
    run: (assignment) => inFolder(assignment, { host: name, session: "" }, (folder) => run(host, assignment, folder)),
  };
}

/** Our hooks for one run, as the hosts' settings lay them out. */
export function drivenHooks(setup: Setup, { program, guarded }: Assignment): Record<string, Fields[]> {
  const groups: Record<string, Fields[]> = {};
  for (const { event, matcher, handler } of hooksFor(setup, drivenCommand(setup, ...program), "mcp", "run")) {
    if (guarded || event !== stopEventOf(setup))
      groups[event] = [...(groups[event] ?? []), { matcher, hooks: [handler] }];
  }
  return groups;
}

async function run(host: Headless, assignment: Assignment, folder: string): Promise<AgentEnding> {
  const env = { ...environmentFor(assignment), ...host.variables?.(assignment, folder), [HOOKS_VARIABLE]: "run" };
  const words = [host.setup.name, ...(await host.args(assignment, env, folder))];
  const progress = startProgress();
  const read = host.reader(assignment);
  const follow = host.follow?.(assignment);
  const context = () => ({ host: host.setup.name, session: progress.session });
  let proven = progress.expected;

  function onActivity(activity: LedgerActivity): AgentOutcome | undefined {
    const failure = missingHooks(host, progress, activity);
    if (!failure) proven = progress.expected;
    return failure ?? applyUpdates(orUndefined(() => follow?.(activity.contexts)) ?? [], progress, assignment);
  }

  function onEvent(event: Fields): AgentOutcome | undefined {
    const reason = applyUpdates(read(event), progress, assignment);
    const activity = follow || proven !== progress.expected ? readActivity(assignment.worktree, context()) : undefined;
    return (activity && onActivity(activity)) ?? reason;
  }

  const exit = await supervise(assignment, folder, { words, env, endWith: host.endWith, context, onEvent, onActivity });

  // A ledger that cannot be read proves nothing.
  const last = readActivity(assignment.worktree, context()) ?? { contexts: [] };
  onActivity(last);
  const unproven = proven === progress.expected ? undefined : missingHooks(host, progress, last);
  const ending = exit.stopped ?? unproven ?? progress.outcome ?? withoutResult(host, exit, progress);

  orUndefined(() => noteInLedger(assignment.worktree, last.contexts, progress.denied));

  const { message } = progress;
  const said = message === undefined ? {} : { report: reportIn(message), message: safe(message) };
  const metered = { ...usageOf(progress), turns: progress.turns.size, shares: sharesOf(progress) };
  return { ...ending, ...metered, ...said, denied: denialsOf(progress.denied), context: context(), log: exit.log };
}

function applyUpdates(
  updates: readonly ProgressUpdate[],
  progress: AgentProgress,
  assignment: Assignment,
): AgentOutcome | undefined {
  const before = usageOf(progress);
  let reason: AgentOutcome | undefined;
  for (const update of updates) {
    applyUpdate(progress, update);
    reason ??= reasonToEnd(update, progress, assignment);
  }

  const usage = usageOf(progress);
  if (usage.cost !== before.cost || usage.tokens !== before.tokens) orUndefined(() => assignment.onUsage(usage));
  return reason;
}

function missingHooks(
  { setup, hooksAdvice }: Headless,
  { expected }: AgentProgress,
  { contexts }: LedgerActivity,
): AgentOutcome | undefined {
  const fired = expected === "calls" ? contexts.some(({ callCount }) => callCount > 0) : contexts.length > 0;
  if (fired || expected === "nothing") return undefined;
  return outcome(
    "unusable",
    `${setup.title} ran without holdstrue's hooks. ${hooksAdvice} If that is not it, run \`holdstrue doctor\`.`,
  );
}

/** A line of text, and no event, that says so. */
const NO_LOGIN =
  /^(?!\{).*(no api key|no models available|set an auth method|must specify the \w+_API_KEY|error authenticating|not logged in)/i;

function withoutResult(
  { setup, logIn }: Headless,
  exit: AgentExit,
  { session, expected }: AgentProgress,
): AgentOutcome {
  // Without a login, some hosts get no further than a complaint.
  const said = exit.log.split("\n").find((line) => NO_LOGIN.test(line));
  if (exit.code && said && expected === "nothing") return loginFailure(said, logIn);

  if (exit.code === 0) return outcome("crashed", `${setup.title} ended with no result.`);
  if (session !== "" || exit.code === null || exit.code > 128) return outcomeOfExit(exit);

  // It would refuse again. Its last line is seldom the one that says why.
  const complaint = /^error.*\n?.*/im.exec(exit.log)?.[0] ?? exit.lastLine;
  return outcome(
    "unusable",
    `${setup.title} did not start. Check its version, its settings and the agent's \`args\`: ${complaint}`,
  );
}
