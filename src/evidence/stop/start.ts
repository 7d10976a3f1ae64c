import type { Difference, Tree } from "../../basis/tree.ts";
import type { Repo } from "../../tree/repo.ts";
import { askGit } from "../../workspace/git.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import { type SessionName, type SessionWork, WORK_FOLDER, workOf } from "./work.ts";

/** The start of a piece of work, with which the present is compared. */
export interface Start {
  readonly at: number;
  /** Undefined before the first commit. */
  readonly commit?: string;
  /** What was uncommitted then, from the commit to the files. */
  readonly dirty?: readonly Difference[];
  /** The files then. Undefined if nobody looked, or the start has moved to another commit. */
  readonly tree?: Tree;
  /** By name, what each check was then. Without these, the commit's config says. */
  readonly definitions?: readonly (readonly [name: string, definition: string])[];
}

export const MAINLINES = ["main", "master", "trunk", "develop"];
const MAX_OWN_COMMITS = 500;

export function headOf({ worktree, deadline }: Repo): string | undefined {
  return gitOf(worktree, deadline).head().commit;
}

/**
 * A session's start, moved past the commits of others that it has pulled or switched to. Its commit is then the latest
 * one on HEAD's first-parent line that was not made here since.
 */
export function follow(repo: Repo, start: Start): Start {
  const head = headOf(repo);
  if (head === undefined || head === start.commit) return start;

  const ask = (...args: string[]) => askGit(repo.worktree.root, args, repo) ?? "";
  const email = /<(.*)>/.exec(ask("var", "GIT_COMMITTER_IDENT"))?.[1];
  const reflog = ask("log", "--walk-reflogs", `-${MAX_OWN_COMMITS * 4}`, "--format=%H %gs", "HEAD", "--");
  const madeHere = new Set([...reflog.matchAll(/^(\w+) commit/gm)].map(([, commit]) => commit));
  const line = ask(
    "log",
    "--first-parent",
    "--no-show-signature",
    `-${MAX_OWN_COMMITS}`,
    "--format=%H %ct %ce",
    head,
    "--",
  );

  const commits = line.split("\n").map((row) => row.split(" "));
  const base = commits.find(([commit, seconds, by]) => {
    const own = Number(seconds) >= Math.floor(start.at / 1000) && (by === email || madeHere.has(commit));
    return commit === start.commit || !own;
  });
  const commit = base?.[0] ?? start.commit;
  return commit === start.commit ? start : { ...start, commit, tree: undefined };
}

/**
 * The start for a command: `base` if it is given, or the start of the agent that calls. For a person, it is where the
 * branch left the mainline, or where the latest session began if nobody has moved HEAD since, or else HEAD.
 */
export function startFor(repo: Repo, base: string | undefined, caller: SessionName | undefined): Start {
  const { evidenceStore, worktree, deadline } = repo;
  const git = gitOf(worktree, deadline);
  const { branch, commit: head } = git.head();
  if (base !== undefined) {
    const commit = git.commitOf(base);
    if (!commit) throw new Error(`--base ${base} names no commit. Give a branch, a tag or a commit.`);
    return startAt(repo, (head && askGit(repo.worktree.root, ["merge-base", commit, head], repo)) || commit);
  }

  const own = caller && workOf(evidenceStore, caller).start;
  if (own) return follow(repo, own);
  if (head === undefined) return { at: 0 };

  const fork = forkOf(repo, branch, head);
  if (fork !== undefined && fork !== head) return startAt(repo, fork);

  const [latest] = evidenceStore.latest(WORK_FOLDER).map((file) => evidenceStore.readRecord<SessionWork>(file, 1));
  return startAt(repo, (latest?.start && latest.head === head && follow(repo, latest.start).commit) || head);
}

function startAt(repo: Repo, commit: string): Start {
  const seconds = askGit(repo.worktree.root, ["log", "-1", "--no-show-signature", "--format=%ct", commit, "--"], repo);
  return { commit, at: Number(seconds ?? 0) * 1000 };
}

function forkOf(repo: Repo, branch: string | undefined, head: string): string | undefined {
  const names = MAINLINES.includes(branch ?? "")
    ? [`refs/remotes/*/${branch}`]
    : ["refs/remotes/*/HEAD", ...MAINLINES.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/*/${name}`])];
  const tips = askGit(repo.worktree.root, ["for-each-ref", "--format=%(objectname)", ...names], repo);
  return tips ? askGit(repo.worktree.root, ["merge-base", head, ...tips.split("\n")], repo) : undefined;
}
