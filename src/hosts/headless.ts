import { isSwitchedOff } from "../config/policy.ts";
import { safe } from "../evidence/capture.ts";
import type { Context } from "../ledger/records/sessions.ts";
import { findProgram } from "../workspace/programs.ts";
import type { Assignment, Driver, Ending } from "./driver.ts";
import { reportIn } from "./final-report.ts";
import { drivenCommand, HOOKS_VARIABLE } from "./hook-command.ts";
import { lookAtLedger, type Sighting } from "./ledger-watch.ts";
import { type Fields, isFields, parseJson } from "./payload.ts";
import { overLimit, type Progress, type Sign, startProgress, takeSign, usageOf } from "./progress.ts";
import { timeoutOf } from "./settings-file.ts";
import type { Setup } from "./setup.ts";
import { environmentFor, inFolder, type Outcome, outcome, outcomeOfExit, supervise } from "./supervise.ts";

/** All that a driver needs to know of a host that prints JSON lines. Its program has the name of its `setup`. */
export interface Headless {
  readonly setup: Setup;
  /** What a person should look at when our hooks do not fire. */
  readonly hooksAdvice: string;
  readonly sandboxes: Driver["sandboxes"];
  /** The prompt comes on stdin. Throws, in words for a person, if the host cannot be set up. */
  args(assignment: Assignment, env: NodeJS.ProcessEnv): readonly string[] | Promise<readonly string[]>;
  read(line: Fields): Sign[];
  /** For a host that prints too little: makes a reader of what its transcripts have gained. */
  follow?(): (contexts: readonly Context[]) => Sign[];
}

export function headlessDriver(host: Headless): Driver {
  const { name, title } = host.setup;
  return {
    reports: "message",
    hooked: true,
    sandboxes: host.sandboxes,
    obstacle() {
      if (isSwitchedOff(process.env)) return `HOLDSTRUE_OFF is set, so ${title} would run with no ledger. Unset it.`;
      return findProgram(name)
        ? undefined
        : `\`${name}\` is not on the PATH. Install ${title}, or choose another agent.`;
    },
    run: (assignment) => inFolder(assignment, { host: name, session: "" }, (folder) => run(host, assignment, folder)),
  };
}

/** Our hooks for one run, as Claude Code and Codex both lay them out. The runner takes the stop guard's place. */
export function drivenHooks(setup: Setup, program: Assignment["program"]): Record<string, Fields[]> {
  const command = drivenCommand(setup, ...program);
  const events = Object.entries(setup.events).filter(([event]) => event !== "Stop");
  return Object.fromEntries(
    events.map(([event, matcher]) => [
      event,
      [{ matcher, hooks: [{ type: "command", command, timeout: timeoutOf(event) }] }],
    ]),
  );
}

async function run(host: Headless, assignment: Assignment, folder: string): Promise<Ending> {
  const env = { ...environmentFor(assignment), [HOOKS_VARIABLE]: "run" };
  const words = [host.setup.name, ...(await host.args(assignment, env))];
  const progress = startProgress();
  const follow = host.follow?.();
  const context = () => ({ host: host.setup.name, session: progress.session });
  const look = () => lookAtLedger(assignment.worktree, context());

  function take(signs: readonly Sign[]): Outcome | undefined {
    const before = usageOf(progress);
    for (const sign of signs) takeSign(progress, sign);
    const usage = usageOf(progress);
    if (usage.cost !== before.cost || usage.tokens !== before.tokens) assignment.onUsage(usage);
    return overLimit(progress, assignment);
  }

  let proven: Progress["expected"] = "nothing";
  function prove(sighting: Sighting | undefined): Outcome | undefined {
    const failure = sighting && missingHooks(host, progress, sighting);
    if (sighting && !failure) proven = progress.expected;
    return failure;
  }

  const exit = await supervise(assignment, folder, {
    words,
    env,
    context,
    onLine(line) {
      const fields = parseJson(line);
      const limit = take(isFields(fields) ? host.read(fields) : []);
      return (proven === progress.expected ? undefined : prove(look())) ?? limit;
    },
    onLook: ({ contexts }) => take(follow?.(contexts) ?? []),
  });

  const last = look() ?? { contexts: [] };
  take(follow?.(last.contexts) ?? []);
  const unproven = proven === progress.expected ? undefined : prove(last);
  const ending = exit.stopped ?? unproven ?? progress.outcome ?? withoutResult(host, outcomeOfExit(exit), progress);
  const { message } = progress;
  const said = message === undefined ? {} : { report: reportIn(message), message: safe(message) };
  return { ...ending, ...usageOf(progress), ...said, context: context(), log: exit.log };
}

function missingHooks(
  { setup, hooksAdvice }: Headless,
  { expected }: Progress,
  { contexts }: Sighting,
): Outcome | undefined {
  const fired = expected === "calls" ? contexts.some(({ callCount }) => callCount > 0) : contexts.length > 0;
  if (fired || expected === "nothing") return undefined;
  return outcome(
    "unusable",
    `${setup.title} ran without holdstrue's hooks. ${hooksAdvice} If that is not it, run \`holdstrue doctor\`.`,
  );
}

function withoutResult({ setup }: Headless, exit: Outcome, { session }: Progress): Outcome {
  if (exit.how === "finished") return outcome("crashed", `${setup.title} ended with no result.`);
  // It has refused its arguments or its settings, and would do so again.
  return session === "" ? { ...exit, how: "unusable" } : exit;
}
