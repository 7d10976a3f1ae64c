import { basename } from "node:path";
import type { InForce } from "../config/trust.ts";
import { recognise } from "../evidence/agent-runs/recognise.ts";
import { notePartial } from "../evidence/checks/partial.ts";
import { pendingFile, pendingGitFile, type SessionName } from "../evidence/stop/work.ts";
import { surroundingsOf } from "../evidence/surroundings.ts";
import type { Unproven } from "../ledger/govern.ts";
import type { Repo } from "../tree/repo.ts";
import {
  beforeCommand,
  beginGitCalls,
  beginTurn,
  endGitCalls,
  endOwnRun,
  introduction,
  runnerBehind,
  statusList,
  takeUntold,
} from "./checks.ts";
import type { Answer, Event, ToolCall } from "./event.ts";
import type { CheckNotes, Handled } from "./handle.ts";
import { joined } from "./keeping/kept.ts";

/** Runs a step whose fault must not cost the ledger its event. */
export type Guarded = <Result>(step: () => Result) => Result | undefined;

/** What the ledger should know of the checks for one event. It is gathered before the store is locked. */
export function notesFor(repo: Repo, event: Event, guarded: Guarded): CheckNotes {
  let statuses: string | undefined;
  const notes = {
    statuses: () => {
      statuses ??= guarded(() => statusList(repo, event));
      return statuses;
    },
  };

  if (event.kind === "start" && repo.config.policy.inform) {
    if (event.reason === "compact" || event.reason === "resume") notes.statuses();
    return { ...notes, introduction: event.reason === "resume" ? undefined : guarded(() => introduction(repo)) };
  }
  if (event.kind !== "before" || !("command" in event.call) || !mayConcern(repo.config, event.call.command))
    return notes;

  const { call } = event;
  return { ...notes, unproven: guarded(() => lookAtCommand(repo, event, call)) };
}

function lookAtCommand(
  repo: Repo,
  session: SessionName,
  { name, command, cwd, background = false }: Extract<ToolCall, { command: string }>,
): Unproven | undefined {
  const { config, worktree, evidenceStore } = repo;
  const found = recognise(config.checks, command, cwd, worktree.root, surroundingsOf(repo), (...asked) =>
    runnerBehind(repo, ...asked),
  );
  const matches = found.matches.filter(({ check, partial = background ? "it ran in the background" : undefined }) => {
    if (partial) notePartial(evidenceStore, check, partial);
    return !partial;
  });

  if (found.gitCalls.length > 0) beginGitCalls(repo, pendingGitFile(session, name), found.gitCalls);

  const pushedWithout = config.policy.nudge ? found.pushedWithout : [];
  const testLine = background ? undefined : found.testLine;
  return testLine || matches.length + pushedWithout.length > 0
    ? beforeCommand(repo, pendingFile(session, name), command, { ...found, matches, pushedWithout, testLine })
    : undefined;
}

/** Looks at the agent's own runs, commits and pushes that have ended, and notes the files at the start of a turn. */
export function noteForChecks(
  repo: Repo,
  event: Event,
  { exits, turn }: Handled,
  guarded: Guarded,
): Pick<Answer, "note" | "tell"> {
  const { host, session } = event;
  const notices = exits.map(([call, exit]) => {
    const [run, git] = [pendingFile(event, call), pendingGitFile(event, call)];
    if (repo.evidenceStore.find(run)) guarded(() => endOwnRun(repo, run, exit, { kind: "agent", host, session }));
    return repo.evidenceStore.find(git) && guarded(() => endGitCalls(repo, git, event, exit));
  });
  if (turn?.kind !== "begins") return joined(...notices);

  guarded(() => beginTurn(repo, event, turn.startedAt, turn.first));
  return joined(...notices, { note: event.kind === "stop" ? undefined : guarded(() => takeUntold(repo, event)) });
}

const MAY_RUN_TESTS = /\b(pytest|vitest|jest)(\s|$)|\b(go|cargo|npm|pnpm|yarn|make|just|run) test\b| --test\b/;

/** A quick look that spares most commands the parsing: whether it may commit, push, run tests, or start a check's program. */
function mayConcern({ checks }: InForce, command: string): boolean {
  if (MAY_RUN_TESTS.test(command)) return true;

  const words = new Set(command.split(/[\s;&|()'"]+/, 2000).map((word) => basename(word)));
  const isProgram = (word: string) => !/^(\w+=.*|cd|env|npx|time|timeout|\d+\w?|-.*|)$/.test(word);
  const programsOf = (spelling: string) =>
    spelling.split(/&&/).flatMap((step) => step.split(/[\s()'"]+/).find(isProgram) ?? []);

  const spellings = checks.flatMap(({ run, also }) => [run, ...also]);
  return (
    words.has("push") ||
    words.has("commit") ||
    spellings.flatMap(programsOf).some((program) => words.has(basename(program)))
  );
}
