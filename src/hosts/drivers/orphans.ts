import { setTimeout as sleep } from "node:timers/promises";
import { isWithin } from "../../basis/paths.ts";
import { orUndefined } from "../../text/errors.ts";
import { realPath } from "../../workspace/files.ts";
import { processTable } from "../../workspace/process-table.ts";

/** Every agent gets its attempt's id in this, and hands it down to what it starts. */
export const ATTEMPT_VARIABLE = "HOLDSTRUE_ATTEMPT";

const GRACE_MS = 500;
/** A process that waits for a disk outlives even SIGKILL. */
const PATIENCE_MS = 5000;
const LOOK_MS = 20;

/** Ends the processes in a worktree that belong to an attempt whose id starts with `prefix`, and counts them. */
export function endOrphans(root: string, prefix: string): Promise<number> {
  return endAll(realPath(root), (id) => id.startsWith(prefix));
}

/** The same for one attempt, whose id may be the start of another's. */
export function endAttempt(root: string, id: string): Promise<number> {
  return endAll(realPath(root), (each) => each === id);
}

/** The same wherever they work, for an id that no other repository's attempt has. */
export function endAnywhere(id: string): Promise<number> {
  return endAll("", (each) => each === id);
}

async function endAll(root: string, isWanted: (id: string) => boolean): Promise<number> {
  const found = new Set<number>();
  const table = processTable();
  const worksInRoot = (pid: number) => {
    const folder = table.folderOf(pid);
    return folder !== undefined && isWithin(folder, root);
  };

  // Each round looks at all processes again, since one may start another as it ends.
  for (const startedAt = Date.now(); Date.now() - startedAt < PATIENCE_MS; await sleep(LOOK_MS)) {
    const orphans = table.marked(ATTEMPT_VARIABLE, isWanted).filter((pid) => found.has(pid) || worksInRoot(pid));
    if (orphans.length === 0) break;

    for (const pid of orphans) {
      if (Date.now() - startedAt > GRACE_MS) orUndefined(() => process.kill(pid, "SIGKILL"));
      else if (!found.has(pid)) orUndefined(() => process.kill(pid, "SIGTERM"));
      found.add(pid);
    }
  }
  return found.size;
}
