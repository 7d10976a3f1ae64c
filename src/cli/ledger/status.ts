import { liveRun, runningInBackground } from "../../evidence/background/control.ts";
import type { BackgroundRun } from "../../evidence/background/state.ts";
import { describeObserved } from "../../ledger/text.ts";
import { type ContextStatus, liveContexts } from "../../session/status.ts";
import { EvidenceStore } from "../../store/evidence-store.ts";
import { withLedger } from "../../store/existing-ledger.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, plain } from "../../text/plain.ts";
import { ago, iso } from "../../text/time.ts";
import { openWorkspace } from "../../tree/workspace.ts";
import { homeFolder } from "../../workspace/home.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

const TIME_LIMIT_MS = 30_000;
const MAX_CURRENT_FILES = 15;
const MAX_EARLIER = 4;

export function status({ all = false }: { all?: boolean }): Report {
  const worktree = currentWorktree();
  const now = Date.now();
  const workspace = openWorkspace(worktree, homeFolder(), now + TIME_LIMIT_MS);
  const contexts = withLedger(worktree, (database) => liveContexts({ database, workspace, now }, all)) ?? [];

  const none = all
    ? "No agent has run here yet. `holdstrue doctor` checks the hooks."
    : "No context is live. --all adds those that have ended.";
  const ofContexts = contexts.length > 0 ? contexts.flatMap((context) => describe(context, all)).slice(1) : [none];
  const evidenceStore = new EvidenceStore(worktree);
  const running = runningInBackground({ evidenceStore });
  const run = liveRun(evidenceStore);
  const tracing = run?.isTracing ? { check: run.check, since: iso(run.since) } : null;
  return {
    data: { contexts, background: running.map((each) => ({ ...each, since: iso(each.since) })), tracing },
    lines: [...ofContexts, ...(run?.isTracing ? describeTracing(run) : describeBackground(running))],
  };
}

function describeTracing({ check, since }: BackgroundRun): string[] {
  return ["", `In the background: tracing the tests of ${plain(check)}, begun ${ago(since)}`];
}

function describeBackground([first, ...queued]: ReturnType<typeof runningInBackground>): string[] {
  if (!first) return [];

  const next =
    queued.length > 0
      ? `; then ${listOf(
          queued.map(({ check }) => check),
          8,
        )}`
      : "";
  return ["", `In the background: ${plain(first.check)}, begun ${ago(first.since)}${next}`];
}

function describe(context: ContextStatus, all: boolean): string[] {
  const {
    host,
    session,
    agent,
    epoch,
    calls,
    live,
    seenAt,
    worktree,
    revision,
    task,
    request,
    changing,
    uncommittedAtStart,
    observations,
  } = context;
  const who = `${host} ${session}${agent ? `, subagent ${agent}` : ""}`;
  const stale = observations.filter(({ status }) => status !== "current").length;
  const listed = all ? observations : observations.slice(0, stale + MAX_CURRENT_FILES);
  const width = Math.max(0, ...listed.map(({ path }) => path.length));

  return [
    "",
    `${who}: ${live ? "live" : "ended"}, epoch ${epoch}, ${counted(calls, "call")}, last event ${ago(Date.parse(seenAt))}`,
    `  worktree     ${worktree} (revision ${revision})`,
    ...promptRows(task, request),
    ...(uncommittedAtStart.length > 0 ? [`  found dirty  ${listOf(uncommittedAtStart, 8)}`] : []),
    ...(changing.length > 0 ? [`  changing     ${listOf(changing, 8)}`] : []),
    `  seen         ${counted(observations.length, "file")}, ${stale} stale`,
    ...listed.map(
      (observation) => `    ${observation.path.padEnd(width)}  ${describeObserved(observation, "by someone else")}`,
    ),
    ...(listed.length < observations.length
      ? [`    and ${observations.length - listed.length} more, all current`]
      : []),
  ];
}

function promptRows(prompts: readonly string[], request: string | null): string[] {
  const earlier = request === null ? prompts : prompts.slice(0, -1);
  const more = earlier.length - MAX_EARLIER;
  return [
    ...(more > 0 ? [`  earlier      (${counted(more, "prompt")}, which --json lists)`] : []),
    ...earlier.slice(-MAX_EARLIER).map((prompt) => `  earlier      ${plain(prompt)}`),
    ...(request === null ? [] : [`  task         ${plain(request)}`]),
  ];
}
