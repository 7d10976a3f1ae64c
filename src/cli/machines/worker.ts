import { once } from "node:events";
import { hostname } from "node:os";
import { join } from "node:path";
import { JobPool, serveJobs } from "../../cluster/job-pool.ts";
import { takeLane } from "../../cluster/lane.ts";
import { watchWith } from "../../cluster/remote-watch.ts";
import { defaultQueue, loadBundle, type TemporalTarget } from "../../cluster/sdk.ts";
import { assertConfigured } from "../../cluster/worker-clone.ts";
import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { packagePath, thisProgram } from "../../program.ts";
import { obtainConsent } from "../../runner/consent.ts";
import { notifyOfRun } from "../../runner/notify.ts";
import { assertTrusted, catalogueOf } from "../../runner/project.ts";
import { Remote } from "../../runner/sync/remote.ts";
import { repoOf } from "../../session/open-repo.ts";
import { homeFolder } from "../../workspace/home.ts";
import { TERMINAL } from "../tasks/frontend.ts";
import { openTasks } from "../tasks/open.ts";
import { ForestProgress } from "../terminal/forest-progress.ts";
import { interruption, invocation } from "../terminal/invocation.ts";
import { currentWorktree, say } from "../terminal/report.ts";

interface TargetOptions {
  readonly temporal: string;
  readonly namespace?: string;
  readonly taskQueue?: string;
}

export interface WorkerOptions extends TargetOptions {
  readonly remote?: string;
  readonly jobs: number;
  /** In seconds. */
  readonly poll: number;
  readonly unsandboxedChecks?: boolean;
  /** Set by the worker, for the processes that do its jobs. */
  readonly job?: boolean;
}

export function targetOf(root: string, { temporal: address, namespace, taskQueue }: TargetOptions): TemporalTarget {
  if (!/^(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?$/i.test(address))
    throw new Error("--temporal takes a host and a port, such as localhost:7233.");
  return { address, namespace, queue: taskQueue || defaultQueue(root) };
}

export async function worker(options: WorkerOptions): Promise<void> {
  if (options.job && process.send) return serveAsChild(options);

  const worktree = currentWorktree();
  const repo = repoOf(worktree);
  const target = targetOf(worktree.root, options);
  assertTrusted(repo);
  assertConfigured(repo);
  if (options.unsandboxedChecks) assertPerson(callerIn(worktree), "consent to checks outside a sandbox");

  const { serve } = loadBundle("worker", packagePath("dist"), worktree.root);
  await new Remote(worktree.root, options.remote).fetch(["facts"]);
  openTasks(true).database.close();

  const pool = new JobPool(thisProgram()[1], [...invocation().args, "--job"], say);
  await serve(target, {
    identity: `${process.pid}@${hostname()}`,
    jobs: options.jobs,
    pollMs: options.poll * 1000,
    workflows: packagePath("dist/temporal-workflows.cjs"),
    cache: join(process.env.XDG_CACHE_HOME || join(homeFolder(), ".cache"), "holdstrue"),
    signal: interruption(),
    runSteps: (order, claimant, signal) => pool.do("runSteps", { ...order, claimant }, signal),
    findDueTasks: (order, signal) => pool.do("findDueTasks", order, signal),
    watch: (signal) => watchWith((earlier) => pool.do("listRemoteLogs", earlier, signal)),
    say,
  }).finally(() => pool.dismiss());
}

/** Does the jobs that the worker sends, until that has gone. */
async function serveAsChild({ remote: name, poll, unsandboxedChecks }: WorkerOptions): Promise<void> {
  const opened = openTasks(true);
  const { database, store, worktree } = opened;
  const remote = new Remote(worktree.root, name, takeLane(store));
  const progress = new ForestProgress();
  // Only its lines are wanted, and no status.
  progress.finish();

  serveJobs((id, signal) => {
    // Read for each job, so that what the operator trusts meanwhile applies.
    const repo = repoOf(worktree);
    return {
      database,
      store,
      repo,
      remote,
      signal,
      home: homeFolder(),
      program: thisProgram(),
      pollMs: poll * 1000,
      watcher: progress.watcherFor(id),
      catalogue: () => catalogueOf(worktree, repo.config),
      consent: (pinned, players) =>
        obtainConsent(
          { caller: callerIn(worktree), frontend: TERMINAL, options: { unsandboxedChecks } },
          pinned,
          players,
        ),
      notify: (task, known) => notifyOfRun({ ...opened, repo }, task, known),
      say: (line) => say(`[${id}] ${line}`),
    };
  }, say);
  await once(process, "disconnect");
}
