import { attempt, messageOf } from "../../basis/attempt.ts";
import { nounOf } from "../../tasks/chain.ts";
import { hold } from "../../tasks/hold.ts";
import { behindOf, loadTask, worktreePath } from "../../tasks/log.ts";
import { catchUpWorktree } from "../arrival.ts";
import { git, isAncestor, presentAmong } from "../git.ts";
import type { Post } from "./exchange.ts";
import { cargoOf } from "./parcel.ts";

/** Brings this clone's branch, and its worktree if it has one, up to a log. Returns what a person should know of that. */
export function followLog({ database, store, site }: Omit<Post, "remote">, id: string): string | undefined {
  const release = hold(store, id, 0);
  try {
    if (!release) return undefined;
    if (nounOf(id) === "task" && worktreePath(database, id) !== undefined)
      return behindOf(database, id) === undefined ? undefined : catchUpWorktree(database, site, loadTask(database, id));

    const { root } = site.worktree;
    const { branch, tip, commits } = cargoOf(database, id);
    const ref = `refs/heads/${branch}`;
    const [at, user] = git(root, ["for-each-ref", "--format=%(objectname)%00%(worktreepath)", ref]).split("\0");
    if (tip === undefined || at === tip || user || !presentAmong(root, [tip])(tip)) return undefined;

    if (!at || commits.includes(at) || isAncestor(root, at, tip))
      attempt(() => git(root, ["update-ref", "-m", "holdstrue: sync", ref, tip, at ?? ""]));
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    release?.();
  }
}
