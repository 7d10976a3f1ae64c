/** The new files that git lists, and that are no part of a task's work all the same. */
import { existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Difference } from "../basis/tree.ts";
import { isCode } from "../evidence/checks/own-files.ts";
import { unique, upFrom } from "../evidence/project/files.ts";
import { RULES } from "../tree/folders.ts";
import { folderOf, nulSeparated, within } from "../tree/paths.ts";
import { selectorOf } from "../tree/patterns.ts";
import type { Repo } from "../tree/repo.ts";
import type { Scan } from "../tree/scan.ts";
import { isSecret } from "../tree/scratch/plan.ts";
import { isRebuilt } from "../tree/snapshots/rebuilt.ts";
import { askGit, git } from "../workspace/git.ts";
import { readBlobs } from "../workspace/git-blobs.ts";
import { mainCheckout } from "../workspace/repository.ts";
import { isLitter, madeTest } from "./made.ts";

interface FirstBase {
  readonly version: 1;
  readonly commit: string;
}

const FILE = "first-base.json";

/** A later base may have dropped a rule, and what it hid is no less private for that. */
export function noteFirstBase({ evidenceStore }: Repo, commit: string): void {
  const first: FirstBase = { version: 1, commit };
  if (!evidenceStore.find(FILE)) evidenceStore.writeRecord(FILE, first);
}

/** A file that the base ignores stays off, whatever becomes of the rules. Only the task's own new code can be let in. */
export function keptOff(repo: Repo, base: string, changes: readonly Difference[], present: Scan) {
  const { worktree, config } = repo;
  const added = changes.flatMap(([path, before]) => (before === "" ? path : []));
  const bases = unique([repo.evidenceStore.readRecord<FirstBase>(FILE, 1)?.commit ?? base, base]);
  const haveRulesChanged = bases.length > 1 || changes.some(([path]) => basename(path) === RULES);
  const doubtful = haveRulesChanged ? added : added.filter((path) => present.trackingOf(path) === "tracked");
  const isMade = madeTest(repo);
  const isCopied = selectorOf(config.tasks?.copy ?? []);

  function isOwnCode(path: string): boolean {
    const file = join(worktree.root, path);
    if (!isCode(path) || isRebuilt(path, false) || isCopied(path) || isSecret(file)) return false;

    const stats = lstatSync(file, { throwIfNoEntry: false });
    return !(stats && isMade(path, stats)) && !isUsersOwn(repo, path);
  }

  const held = doubtful.filter((path) => !isOwnCode(path));
  const off = new Set(bases.flatMap((commit) => ignoredAt(repo, commit, held)));
  return ([path, before]: Difference) => before === "" && (isLitter(path) || off.has(path));
}

/** Whether the user's first checkout has such a file, which git does not track. */
function isUsersOwn({ worktree }: Repo, path: string): boolean {
  const checkout = mainCheckout(worktree);
  const args = ["--literal-pathspecs", "ls-files", "--others", "--", path];
  return existsSync(join(checkout, path)) && Boolean(askGit(checkout, args));
}

/** Git is asked in a folder that has only the commit's rules. */
function ignoredAt({ worktree }: Repo, commit: string, paths: readonly string[]): string[] {
  if (paths.length === 0) return [];

  const files = [...new Set(paths.flatMap((path) => upFrom(folderOf(path))))].map((folder) => within(folder, RULES));
  const blobs = readBlobs(
    worktree,
    files.map((path) => ({ name: `${commit}:${path}` })),
  );
  const folder = mkdtempSync(join(tmpdir(), "holdstrue-rules-"));
  try {
    for (const [index, blob] of blobs.entries()) {
      const file = join(folder, files[index] ?? "");
      if (blob.status !== "read") continue;

      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, blob.bytes);
    }
    const env = { GIT_DIR: worktree.gitDir, GIT_WORK_TREE: folder };
    const input = nulSeparated(paths.map((path) => `./${path}`));
    const answer = git(folder, ["check-ignore", "--no-index", "-z", "--stdin"], {
      env,
      input,
      exitCodes: [0, 1],
      filtersFrom: worktree.root,
    });
    return answer.split("\0").map((path) => path.slice("./".length));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
