import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { safe } from "../../evidence/checks/capture.ts";
import { ISOLATED_VARIABLE } from "../../session/fact-notes.ts";
import { shellQuote } from "../../shell/quote.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import { listOf, plain, withoutControls } from "../../text/plain.ts";
import { type Launch, runInGroup } from "../../workspace/process-group.ts";
import { withoutAgent } from "../agent-shell.ts";
import type { Fields } from "../payload.ts";
import { HOOKS_VARIABLE } from "../settings/hook-command.ts";
import { AgentOutput } from "./agent-output.ts";
import type { AgentEnding, Assignment } from "./driver.ts";
import { type LedgerActivity, readActivity } from "./ledger-activity.ts";
import { ATTEMPT_VARIABLE, endAttempt } from "./orphans.ts";

export type AgentOutcome = Pick<AgentEnding, "how" | "cause" | "refused" | "until">;

/** An agent's program, and what its driver wants to know while it runs. A callback ends it by giving an outcome. */
export interface Supervised {
  readonly words: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly endWith?: Launch["endWith"];
  readonly context: () => AgentEnding["context"];
  /** Takes each line of stdout that is a JSON object. Without it, stdout and stderr are one stream of text. */
  readonly onEvent?: (event: Fields) => AgentOutcome | undefined;
  readonly onActivity?: (activity: LedgerActivity) => AgentOutcome | undefined;
}

export interface AgentExit {
  /** Why we ended it, if we did. */
  readonly stopped?: AgentOutcome;
  readonly code: number | null;
  /** The last line of text. */
  readonly lastLine: string;
  readonly log: string;
}

const POLL_MS = 500;
const MAX_CAUSE = 400;

const ABORTED: AgentOutcome = { how: "aborted", cause: "The agent was stopped." };

export function outcome(how: AgentOutcome["how"], cause: string): AgentOutcome {
  return { how, cause: plain(safe(withoutControls(cause)).trim(), MAX_CAUSE) };
}

/** The user's environment, with nothing of an agent or an attempt that we may be running inside. */
export function environmentFor({ id, isolated, variables }: Assignment): NodeJS.ProcessEnv {
  return {
    ...withoutAgent(process.env),
    HOLDSTRUE_REPORT: undefined,
    HOLDSTRUE_MODEL: undefined,
    [HOOKS_VARIABLE]: undefined,
    ...variables,
    [ISOLATED_VARIABLE]: isolated ? "1" : undefined,
    [ATTEMPT_VARIABLE]: id,
  };
}

/** Gives `work` a fresh folder, which goes afterwards. A fault on the way becomes the ending. */
export async function inFolder(
  { scratch, signal }: Assignment,
  context: AgentEnding["context"],
  work: (folder: string) => Promise<AgentEnding>,
): Promise<AgentEnding> {
  let folder: string | undefined;
  try {
    signal.throwIfAborted();
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    folder = mkdtempSync(join(scratch, "agent-"));
    return await work(folder);
  } catch (error) {
    const failure = outcome("unusable", `The agent could not be started: ${messageOf(error)}`);
    return { ...(signal.aborted ? ABORTED : failure), context, log: "" };
  } finally {
    orUndefined(() => folder && rmSync(folder, { recursive: true, force: true }));
  }
}

/** Runs an agent with the prompt on its stdin, ends it if it loops, and leaves none of its processes behind. */
export async function supervise(assignment: Assignment, folder: string, agent: Supervised): Promise<AgentExit> {
  const { worktree, signal } = assignment;
  const { words, env, endWith, onEvent, onActivity } = agent;
  const prompt = join(folder, "prompt");
  writeFileSync(prompt, assignment.prompt, { mode: 0o600 });

  const ending = new AbortController();
  let stopped: AgentOutcome | undefined;
  const stop = (reason: AgentOutcome | undefined) => {
    stopped ??= reason;
    if (stopped) ending.abort();
  };
  const abort = () => stop(ABORTED);

  const output = new AgentOutput(onEvent && ((event) => stop(onEvent(event))));
  const polling = setInterval(() => {
    const activity = readActivity(worktree, agent.context());
    if (activity) stop(looping(activity) ?? onActivity?.(activity));
  }, POLL_MS);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);

  try {
    const code = await runInGroup({
      script: `exec ${words.map(shellQuote).join(" ")} <${shellQuote(prompt)}`,
      cwd: worktree.root,
      env,
      signal: ending.signal,
      endWith,
      onOutput: (chunk) => void output.stdout.add(chunk),
      onErrors: onEvent && ((chunk) => output.stderr.add(chunk)),
    });
    return { ...output.finish(), stopped, code };
  } finally {
    clearInterval(polling);
    signal.removeEventListener("abort", abort);
    await endAttempt(worktree.root, assignment.id);
  }
}

function looping({ loop }: LedgerActivity): AgentOutcome | undefined {
  return (
    loop &&
    outcome("looping", `The agent kept repeating ${listOf(loop.map(({ label }) => safe(label)))} after a nudge.`)
  );
}

/** What an exit code alone says. A shell gives 126 or 127 for a program that it cannot start. */
export function outcomeOfExit({ code, lastLine }: AgentExit): AgentOutcome {
  const said = lastLine === "" ? "." : `: ${lastLine}`;
  if (code === 0) return { how: "finished" };
  if (code === 126 || code === 127)
    return outcome("unusable", `The agent could not be started. Correct its command${said}`);
  return outcome("crashed", `The agent ${code === null ? "was killed" : `exited with code ${code}`}${said}`);
}
