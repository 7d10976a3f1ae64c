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
import type { Assignment, Ending } from "./driver.ts";
import { lookAtLedger, type Sighting } from "./ledger-watch.ts";
import { ATTEMPT_VARIABLE, endAttempt } from "./orphans.ts";

export type Outcome = Pick<Ending, "how" | "cause">;

/** An agent's program, and what its driver wants to know while it runs. A callback ends it by giving an outcome. */
export interface Supervised {
  readonly words: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly endWith?: Launch["endWith"];
  readonly context: () => Ending["context"];
  /** Takes each line of stdout that is a JSON object. Without it, stdout and stderr are one stream of text. */
  readonly onEvent?: (event: Fields) => Outcome | undefined;
  readonly onLook?: (sighting: Sighting) => Outcome | undefined;
}

export interface Exit {
  /** Why we ended it, if we did. */
  readonly stopped?: Outcome;
  readonly code: number | null;
  /** The last line of text. */
  readonly lastLine: string;
  readonly log: string;
}

const LOOK_MS = 500;
const MAX_CAUSE = 400;

const ABORTED: Outcome = { how: "aborted", cause: "The agent was stopped." };

export function outcome(how: Outcome["how"], cause: string): Outcome {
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
  context: Ending["context"],
  work: (folder: string) => Promise<Ending>,
): Promise<Ending> {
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
export async function supervise(assignment: Assignment, folder: string, agent: Supervised): Promise<Exit> {
  const { worktree, signal } = assignment;
  const { words, env, endWith, onEvent, onLook } = agent;
  const prompt = join(folder, "prompt");
  writeFileSync(prompt, assignment.prompt, { mode: 0o600 });

  const ending = new AbortController();
  let stopped: Outcome | undefined;
  const stop = (reason: Outcome | undefined) => {
    stopped ??= reason;
    if (stopped) ending.abort();
  };
  const abort = () => stop(ABORTED);

  const output = new AgentOutput(onEvent && ((event) => stop(onEvent(event))));
  const looking = setInterval(() => {
    const sighting = lookAtLedger(worktree, agent.context());
    if (sighting) stop(looping(sighting) ?? onLook?.(sighting));
  }, LOOK_MS);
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
    clearInterval(looking);
    signal.removeEventListener("abort", abort);
    await endAttempt(worktree.root, assignment.id);
  }
}

function looping({ loop }: Sighting): Outcome | undefined {
  return (
    loop &&
    outcome("looping", `The agent kept repeating ${listOf(loop.map(({ label }) => safe(label)))} after a nudge.`)
  );
}

/** What an exit code alone says. A shell gives 126 or 127 for a program that it cannot start. */
export function outcomeOfExit({ code, lastLine }: Exit): Outcome {
  const said = lastLine === "" ? "." : `: ${lastLine}`;
  if (code === 0) return { how: "finished" };
  if (code === 126 || code === 127)
    return outcome("unusable", `The agent could not be started. Correct its command${said}`);
  return outcome("crashed", `The agent ${code === null ? "was killed" : `exited with code ${code}`}${said}`);
}
