/** What a sync that is killed leaves for the next to mend. */
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasLog } from "../../tasks/chain.ts";
import { isTaskLocked } from "../../tasks/lock.ts";
import { orUndefined } from "../../text/errors.ts";
import { statOf } from "../../workspace/files.ts";
import type { Clone } from "./exchange.ts";
import { objectsOf } from "./log-commit.ts";

/** It has an empty file for each log whose branch may not have followed it yet. */
const folderIn = (store: string) => join(store, "unfollowed");

/** Call it before the log is stored. */
export function noteUnfollowed(store: string, id: string): void {
  mkdirSync(folderIn(store), { recursive: true, mode: 0o700 });
  writeFileSync(join(folderIn(store), id), "", { flush: true });
}

export const isUnfollowed = (store: string, id: string) => existsSync(join(folderIn(store), id));

export function noteFollowed(store: string, id: string): void {
  rmSync(join(folderIn(store), id), { force: true });
}

/** A git that still runs has let go of a ref's lock by then. */
const LOCK_AGE_MS = 2000;

/** Removes the locks that a killed git has left on the refs that a sync moves. The caller has the lock of `sync`. */
export async function clearLeftLocks({ database, store, repo, remote }: Clone): Promise<void> {
  const { commonDir } = repo.worktree;
  const namesIn = (folder: string) =>
    orUndefined(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  const mirror = join(commonDir, remote.mirror);
  const ids = namesIn(folderIn(store)).filter((id) => hasLog(database, id) && !isTaskLocked(store, id));
  const locks = [
    ...namesIn(mirror)
      .filter((name) => name.endsWith(".lock"))
      .map((name) => join(mirror, name)),
    ...ids.flatMap(
      (id) => orUndefined(() => join(commonDir, "refs/heads", `${objectsOf(database, id).branch}.lock`)) ?? [],
    ),
  ];

  for (const lock of locks) {
    const madeAt = statOf(lock)?.mtimeMs;
    if (madeAt === undefined) continue;

    await sleep(Math.max(0, Math.min(LOCK_AGE_MS, madeAt + LOCK_AGE_MS - Date.now())));
    if (statOf(lock)?.mtimeMs === madeAt) rmSync(lock, { force: true });
  }
}
