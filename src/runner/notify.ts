/** Runs the config's `notify` command. No step waits for it, and its failure changes nothing. */

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { faultFolders } from "../session/live.ts";
import { shellQuote } from "../shell/quote.ts";
import { logFault } from "../store/faults.ts";
import { cardData, cardOf } from "../tasks/card.ts";
import { nounOf } from "../tasks/chain.ts";
import { taskFolder } from "../tasks/folder.ts";
import { forestCardData, forestCardOf } from "../tasks/forest/card.ts";
import { type Forest, loadForest } from "../tasks/forest/forest.ts";
import { loadTask } from "../tasks/log.ts";
import type { Task } from "../tasks/task.ts";
import { lastLine, plain } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { formatDuration } from "../text/time.ts";
import type { Repo } from "../tree/repo.ts";
import { withoutRepository } from "../workspace/git-process.ts";
import { runInGroup } from "../workspace/process-group.ts";
import { mainCheckout, storeFolder } from "../workspace/repository.ts";
import { describeError } from "../workspace/user-files.ts";
import type { Project } from "./project.ts";

type Occasion = "gate" | "stopped" | "ended";

const TIME_LIMIT_MS = 30_000;
const KEPT_OUTPUT = 2000;

/** Tells of where a run has left a task, if that follows from its events after the first `known`. */
export function notifyOfRun(project: Project, id: string, known: number): void {
  const { database, repo } = project;
  if (repo.config.notify === undefined) return;

  const task = loadTask(database, id);
  const { events, gate, halt, delivery, forest: membership } = task;
  const tell = (occasion: Occasion) => send(project, occasion, taskCard(project, task));
  const news = events.slice(known).map(({ payload }) => payload);
  if (gate && gate.number > known) tell("gate");
  if (halt && news.some((payload) => payload.type === "failed" && payload.failure.halts)) tell("stopped");
  if (!delivery || news.length === 0) return;

  tell("ended");
  const forest = membership && loadForest(database, membership.id);
  if (forest && [...forest.joined.keys()].at(-1) === membership.name) notifyIfDone(project, forest);
}

/** A forest is done when its last task has joined, or when an approved plan has dropped those that had not. */
export function notifyIfDone(project: Project, forest: Forest): void {
  if (project.repo.config.notify === undefined) return;

  const card = forestCard(project, forest);
  if (card.status === "done") send(project, "ended", card);
}

/** `id` is a task's or a forest's. */
export function notify(project: Project, id: string, occasion: Occasion): void {
  const { database, repo } = project;
  if (repo.config.notify === undefined) return;

  if (nounOf(id) === "forest") send(project, occasion, forestCard(project, loadForest(database, id)));
  else send(project, occasion, taskCard(project, loadTask(database, id)));
}

function taskCard({ database, store }: Project, task: Task) {
  return cardData(cardOf(database, store, task));
}

function forestCard({ database, store }: Project, forest: Forest) {
  return forestCardData(forestCardOf(database, store, forest));
}

/** A failure is logged too, since nobody reads the stderr of a worker or of a run that the dashboard started. */
function send({ repo, onNotify }: Project, occasion: Occasion, card: { id: string }): void {
  function logFailure(error: unknown): string {
    const failure = `the notify command for ${card.id} failed: ${describeError(error)}`;
    logFault(faultFolders(repo.worktree, repo.home), "notify", repo.worktree.root, failure);
    return failure;
  }

  onNotify(deliver(repo, occasion, card).then(() => undefined, logFailure));
}

async function deliver({ worktree, config }: Repo, occasion: Occasion, card: { id: string }): Promise<void> {
  const parent = taskFolder(storeFolder(worktree), card.id);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(parent, "notify-"));
  // A file, since the command may not read it, or may open it as /dev/stdin.
  const input = join(folder, "card.json");
  // Never a task's worktree, where an agent could have rewritten the script.
  const cwd = mainCheckout(worktree);
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  let output = "";
  try {
    writeFileSync(input, `${JSON.stringify(card)}\n`);
    const exitCode = await runInGroup({
      script: `exec < ${shellQuote(input)}; ${config.notify}`,
      cwd,
      env: { ...withoutRepository(process.env), PWD: cwd, HOLDSTRUE_EVENT: occasion },
      signal,
      onOutput(chunk) {
        output = (output + chunk).slice(-KEPT_OUTPUT);
        return undefined;
      },
    });
    if (signal.aborted) throw new Error(`it was ended after ${formatDuration(TIME_LIMIT_MS)}.`);

    const last = plain(redact(lastLine(output)), 300);
    if (exitCode !== 0) throw new Error(`it exited with ${exitCode}${last ? `: ${last}` : "."}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
