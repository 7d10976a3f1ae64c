/**
 * The user's hooks and signing, as they stood before an agent was at work. An agent can write to git's folder and config,
 * and what it puts there must neither run nor switch the user's own off.
 */
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../basis/digest.ts";
import { isWithin } from "../../basis/paths.ts";
import { entriesIn } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import { statOf } from "../../workspace/files.ts";
import { askGit } from "../../workspace/git.ts";
import { hooksFolder } from "../../workspace/git-hooks.ts";
import { stampOf } from "../../workspace/stamps.ts";

export interface GitSetup {
  readonly hooks: string;
  /** Each as `key=value`. Undefined unless commits are to be signed. */
  readonly signing?: readonly string[];
}

interface Kept extends GitSetup {
  readonly version: 1;
  /** Digests of the set-up as it was kept, and as an agent has since left it. */
  readonly own: string;
  readonly agents?: string;
}

const FILE = "git-setup.json";
const SIGNING = "^(commit\\.gpgsign|user\\.signingkey|gpg\\..*)$";
const DEFAULTS = ["gpg.format=openpgp", "gpg.program=gpg", "gpg.ssh.program=ssh-keygen", "gpg.x509.program=gpgsm"];

const copyOf = ({ evidenceStore }: Repo) => join(evidenceStore.folders[0], "hooks");

function look({ worktree }: Repo): GitSetup & { readonly state: string; readonly files: string[] } {
  const hooks = hooksFolder(worktree, {});
  const lines = askGit(worktree.root, ["config", "--get-regexp", SIGNING])?.split("\n") ?? [];
  const settings = lines.map((line) => (line.includes(" ") ? line.replace(" ", "=") : `${line}=true`));
  const isSigned = /=(true|yes|on|1)$/i.test(settings.findLast((each) => each.startsWith("commit.")) ?? "");

  // Those among the project's files are taken from the base.
  const names = isWithin(hooks, worktree.root) ? [] : entriesIn(hooks).map(({ name }) => name);
  const files = names.filter((name) => !name.endsWith(".sample") && statOf(join(hooks, name)));
  const state = digest(
    JSON.stringify([hooks, settings, files.map((name) => name + stampOf(statOf(join(hooks, name))))]),
  );
  return { hooks, signing: isSigned ? [...DEFAULTS, ...settings] : undefined, state, files };
}

/** Call it while no agent is at work. What a person has changed since the last attempt counts. */
export function usersGitSetup(repo: Repo): GitSetup {
  const { hooks, signing, state, files } = look(repo);
  const kept = repo.evidenceStore.readRecord<Kept>(FILE, 1);
  if (kept?.agents === state)
    return { ...kept, hooks: isWithin(kept.hooks, repo.worktree.root) ? kept.hooks : copyOf(repo) };

  if (kept?.own !== state) {
    rmSync(copyOf(repo), { recursive: true, force: true });
    for (const name of files)
      cpSync(join(hooks, name), join(copyOf(repo), name), { recursive: true, dereference: true });
    const record: Kept = { version: 1, hooks, signing, own: state };
    repo.evidenceStore.writeRecord(FILE, record);
  }
  return { hooks, signing };
}

/** Call it when an attempt has ended. */
export function noteAgentsGitSetup(repo: Repo): void {
  const kept = repo.evidenceStore.readRecord<Kept>(FILE, 1);
  const { state } = look(repo);
  const record: Kept | undefined = kept && { ...kept, agents: state };
  if (record && record.own !== state) repo.evidenceStore.writeRecord(FILE, record);
}
