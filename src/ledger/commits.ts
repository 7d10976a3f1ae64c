import type { Effect } from "../shell/effects.ts";
import type { Git } from "../workspace/git-queries.ts";
import type { Ledger } from "./ledger.ts";

export interface Committed {
  readonly file: string;
  /** Whether its content comes from the index as it is now, and not from the work tree. */
  readonly fromIndex: boolean;
  readonly git: Git;
}

/** Git for the worktree that a command runs in, unless it runs in another repository. */
export function gitAt({ workspace }: Ledger, cwd: string): Git | undefined {
  const root = workspace.ownerOf(cwd);
  return root === undefined ? undefined : workspace.git(root);
}

/** The files that these effects would commit, and with `orStaged` also those that they would only stage. */
export function filesCommitted(ledger: Ledger, effects: readonly Effect[], orStaged = false): Committed[] {
  if (!orStaged && !effects.some(({ kind }) => kind === "commit")) return [];

  const staged = new Map<string, Committed>();
  const committed = new Map<string, Committed>();
  for (const effect of effects) {
    if (effect.kind !== "stage" && effect.kind !== "commit") continue;

    const git = gitAt(ledger, effect.cwd);
    if (!git) continue;

    const whole = effect.kind === "commit" && effect.paths.length === 0;
    for (const { file, untracked, staged: inIndex } of git.uncommitted(effect.cwd, whole ? [":/"] : effect.paths)) {
      const fromTree = { file, fromIndex: false, git };
      if (effect.kind === "stage") {
        if (effect.untracked || !untracked) staged.set(file, fromTree);
      } else if (staged.has(file) || (!untracked && (effect.all || !whole))) {
        committed.set(file, fromTree);
      } else if (inIndex) {
        committed.set(file, { file, fromIndex: true, git });
      }
    }
  }
  return [...(orStaged ? new Map([...staged, ...committed]) : committed).values()];
}
