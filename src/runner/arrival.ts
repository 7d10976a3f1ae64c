/** A task's log can move on elsewhere. Its worktree here must then follow, before anything looks at it. */
import { attempt } from "../basis/attempt.ts";
import { listOf } from "../basis/plain.ts";
import type { Site } from "../evidence/site.ts";
import type { Database } from "../store/database.ts";
import { Shelf } from "../store/shelf.ts";
import { behindOf, noteCaughtUp, worktreePath } from "../tasks/log.ts";
import { isPlanPage, planPath } from "../tasks/pages.ts";
import type { Task } from "../tasks/task.ts";
import { asideRef, commitTree, moveBranch, tipOf, writePage } from "./commit.ts";
import { TaskFiles } from "./files.ts";
import { git, presentAmong } from "./git.ts";
import { pinnedSite } from "./pins.ts";
import { findWorktreeOf, logTip, openWorktree } from "./worktree.ts";

/** The task's worktree with its files as the log last saw them. `site` is the user's own. */
export async function enterWorktree(database: Database, site: Site, task: Task): Promise<Site> {
  if (behindOf(database, task.id) !== undefined) assertFilesAreHere(database, site, task);

  const worktree = await openWorktree(database, task, site.worktree, site.home);
  const remark = catchUpWorktree(database, site, task);
  if (remark) throw new Error(`${remark} Run the command again.`);
  return { ...site, worktree, shelf: new Shelf(worktree) };
}

function assertFilesAreHere(database: Database, site: Site, task: Task): void {
  const { root } = site.worktree;
  const { id, base, work = base, branch } = task;
  const isHere = presentAmong(root, [base, work]);
  if (isHere(base) && (isHere(work) || withoutPage(site, task) === work)) return;

  const again = worktreePath(database, id) ? "" : `, or fetch its branch ${branch}`;
  throw new Error(
    `The files of task ${id} are not in this clone. Run \`holdstrue sync\` where it last ran and here${again}.`,
  );
}

/** Where only the branch has come, the work is its last commit but for the plan page. */
function withoutPage(site: Site, task: Task): string | undefined {
  return attempt(() =>
    new TaskFiles(site, task.base).withIndex(logTip(task), (inIndex) => {
      inIndex(["update-index", "--force-remove", planPath(task)]);
      return inIndex(["write-tree"]);
    }),
  );
}

/** Edits by hand stay, unless the same files have changed elsewhere. It then returns where those edits are kept. */
export function catchUpWorktree(database: Database, user: Site, task: Task): string | undefined {
  const behind = behindOf(database, task.id);
  const worktree = behind === undefined ? undefined : findWorktreeOf(database, task, user.worktree);
  if (behind === undefined || !worktree) return undefined;
  assertFilesAreHere(database, user, task);

  const { root } = worktree;
  const site = { ...(attempt(() => pinnedSite(user, task)) ?? user), worktree, shelf: new Shelf(worktree) };
  const head = git(root, ["rev-parse", "HEAD"]);
  const files = new TaskFiles(site, head);
  const [found, target] = [files.latest.tree, task.work ?? task.base];
  const from = behind !== "" && presentAmong(root, [behind])(behind) ? behind : found;
  const differing = (tree: string) => new Set(files.between(found, tree).filter((path) => !isPlanPage(path)));
  const [edited, wrong] = [differing(from === found ? head : from), differing(target)];
  const lost = files.between(from, target).filter((path) => edited.has(path) && wrong.has(path));

  const aside = asideRef(task, found);
  if (lost.length > 0) git(root, ["update-ref", aside, commitTree(root, found, [head], "The files before a sync\n")]);
  files.turn(from, target);

  const commit = logTip(task);
  if (presentAmong(root, [commit])(commit)) {
    moveBranch({ site, task }, commit, "sync", tipOf({ site, task }));
    if (task.delivery) git(root, ["update-ref", "--no-deref", "HEAD", commit]);
  }
  writePage(root, task);
  noteCaughtUp(database, task.id);
  return lost.length > 0 && behind !== ""
    ? `Task ${task.id} has changed ${listOf(lost)} elsewhere, so your edits there are undone, and kept as ${aside}.`
    : undefined;
}
