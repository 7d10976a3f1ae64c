/** The commits that an agent made without git's hooks, just after a commit with them had failed. */
import type { Repo } from "../../tree/repo.ts";
import { askGit } from "../../workspace/git.ts";
import type { Start } from "../stop/start.ts";

interface Unhooked {
  readonly version: 1;
  readonly commits: readonly string[];
}

const FILE = "unhooked.json";
const KEPT = 20;

const findingOf = (commit: string) => ({
  kind: "unhooked" as const,
  message: `commit ${commit.slice(0, 9)} skipped git's hooks, after a commit with them had failed`,
});

export function noteUnhooked({ evidenceStore }: Repo, commit: string) {
  const earlier = evidenceStore.readRecord<Unhooked>(FILE, 1)?.commits ?? [];
  const record: Unhooked = { version: 1, commits: [...earlier, commit].slice(-KEPT) };
  evidenceStore.writeRecord(FILE, record);
  return findingOf(commit);
}

export function unhookedSince(repo: Repo, { commit }: Start) {
  const commits = repo.evidenceStore.readRecord<Unhooked>(FILE, 1)?.commits ?? [];
  if (commits.length === 0) return [];

  const own = askGit(repo.worktree.root, ["rev-list", "-1000", commit ? `${commit}..HEAD` : "HEAD", "--"], repo) ?? "";
  return commits.filter((each) => own.includes(each)).map(findingOf);
}
