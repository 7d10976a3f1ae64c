/** The config's `setup` command, which runs once in a task's worktree. What it writes is no part of the work. */

import { oneWayDigest } from "../basis/digest.ts";
import type { Difference } from "../basis/tree.ts";
import { CONFIG_FILE, DEFAULT_TIMEOUT_MS } from "../config/config.ts";
import { excerptOf } from "../evidence/checks/diagnosis.ts";
import { execute } from "../evidence/checks/run.ts";
import { setupFor } from "../evidence/project/setup-command.ts";
import type { StageFault } from "../tasks/events.ts";
import type { Task } from "../tasks/task.ts";
import { lastLine, plain } from "../text/plain.ts";
import { changesSince } from "../tree/changes.ts";
import { changesBetween } from "../tree/listings.ts";
import type { Repo } from "../tree/repo.ts";
import { type Scan, scan } from "../tree/scan.ts";
import { runStartOf, writtenSince } from "../tree/touched.ts";
import { mainCheckout } from "../workspace/repository.ts";

/** Files are each a path and a hash. */
interface SetUp {
  readonly version: 1;
  /** The digests of the commands that have run to their end. */
  readonly done: readonly string[];
  readonly left: readonly string[];
  /** While one runs, the paths of the work that was there before it. */
  readonly work?: readonly string[];
}

const FILE = "setup.json";

const keyOf = ([path, , hash]: Difference) => `${path} ${hash}`;

function read({ evidenceStore }: Repo): SetUp {
  return evidenceStore.readRecord<SetUp>(FILE, 1) ?? { version: 1, done: [], left: [] };
}

export function leftBySetup(repo: Repo): (change: Difference) => boolean {
  const left = new Set(read(repo).left);
  return (change) => left.has(keyOf(change));
}

/** Counts these new files, as they now are, among what the set-up has left. */
export function leaveOut(repo: Repo, base: string, paths: readonly string[], present: Scan): void {
  const earlier = read(repo);
  const added = changesSince(repo, base, present).filter(([path, before]) => before === "" && paths.includes(path));
  const record: SetUp = { ...earlier, left: [...earlier.left, ...added.map(keyOf)] };
  repo.evidenceStore.writeRecord(FILE, record);
}

/** What to tell a person, if the project installs packages and the config has no command for that. */
export function adviceOnSetup({ config, worktree }: Repo): string | undefined {
  const command = config.setup === undefined ? setupFor(mainCheckout(worktree)) : undefined;
  return (
    command &&
    `A task's worktree has no installed packages. Add \`setup: ${command}\` to ${CONFIG_FILE}, and run \`holdstrue trust\`.`
  );
}

export function isSetUp(repo: Repo, command: string): boolean {
  return read(repo).done.includes(oneWayDigest(command));
}

/**
 * `name` is what to call the command if it fails. After a merge, what it changes in a tracked file is work: the merged
 * tree is out of date there, and the checks would pass on a file that the branch does not get.
 */
export async function setUp(
  repo: Repo,
  { base, merged }: Pick<Task, "base" | "merged">,
  command: string,
  name: string,
  signal: AbortSignal,
): Promise<StageFault | undefined> {
  const keep = (record: SetUp) => repo.evidenceStore.writeRecord(FILE, record);
  const before = scan(repo);
  const isLeft = leftBySetup(repo);
  const { work: unfinished, ...earlier } = read(repo);
  const work =
    unfinished ??
    changesSince(repo, base, before)
      .filter((change) => !isLeft(change))
      .map(([path]) => path);
  keep({ ...earlier, work });

  const begun = runStartOf(before);
  const script = { run: command, cwd: "", timeout: DEFAULT_TIMEOUT_MS };
  const { exitCode, outcome, cause, log } = await execute(repo, repo.worktree.root, script, { signal });
  // After a crash, what this run does not write again may be a person's. In doubt a file is work.
  const present = scan(repo);
  const isWork = new Set(work);
  const moved = changesBetween(repo.evidenceStore, before.tree, present.tree) ?? [];
  const written = new Set([...writtenSince(begun, present), ...moved.map(([path]) => path)]);
  const own = changesSince(repo, base, present).filter(
    ([path, tracked]) => written.has(path) && !isWork.has(path) && !(merged && tracked),
  );
  const left = [...earlier.left, ...own.map(keyOf)];
  keep({ version: 1, left, done: [...earlier.done, ...(exitCode === 0 ? [oneWayDigest(command)] : [])] });
  if (exitCode === 0) return undefined;

  const last = plain(lastLine(log));
  const how = cause ?? (outcome === "timeout" ? "it timed out" : `it exited with ${exitCode}${last && `: ${last}`}`);
  return { type: "environment", cause: `${name} failed, as ${how}`, detail: excerptOf(log) };
}
