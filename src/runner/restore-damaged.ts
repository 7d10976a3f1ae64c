import { damageInData } from "../store/data-damage.ts";
import { lockTask } from "../tasks/lock.ts";
import { homeFolder } from "../workspace/home.ts";
import { storeFolder, type Worktree } from "../workspace/repository.ts";
import { type Restored, restoreData } from "./restore.ts";

/** Restores the tasks and facts if they are damaged, and otherwise returns undefined. One process does so at a time. */
export function restoreIfDamaged(worktree: Worktree): Restored | undefined {
  const store = storeFolder(worktree);
  if (!damageInData(store)) return undefined;

  const release = lockTask(store, "restore");
  if (!release)
    throw new Error("Another restore is under way in this clone. Run `holdstrue doctor` when it has ended.");
  try {
    // Another process may have restored them since the first look.
    return damageInData(store) ? restoreData(worktree, homeFolder()) : undefined;
  } finally {
    release();
  }
}
