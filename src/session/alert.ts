/** Answers a host that has seen the background run's alert. The session may be idle, so the ledger hears nothing of it. */
import { alertPath } from "../evidence/background/alert.ts";
import { takeAlert, takeWake } from "../evidence/background/wake.ts";
import { findWorktree } from "../workspace/repository.ts";
import { type Alert, type Answer, SILENCE } from "./event.ts";
import { chooseWorktree, openRepo, type Runtime } from "./live.ts";

const BUDGET_MS = 8000;

/** The file that changes when a session in this repository has something to hear. */
export function alertFileOf(cwd: string, project: string | undefined): string | undefined {
  const worktree = chooseWorktree(cwd, project);
  return worktree && alertPath(worktree);
}

export function answerAlert(alert: Alert, runtime: Runtime): Answer {
  const started = chooseWorktree(alert.cwd, runtime.project);
  if (!started) return SILENCE;

  const own = findWorktree(alert.cwd);
  const repo = openRepo(own?.commonDir === started.commonDir ? own : started, runtime, runtime.startedAt + BUDGET_MS);
  // The prompt that wakes the agent tells the person too.
  if (alert.canWake && takeWake(repo, alert)) return { ...SILENCE, wakes: true };
  return { ...SILENCE, tell: alert.canTell ? takeAlert(repo, alert) : undefined };
}
