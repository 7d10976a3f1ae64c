import { join } from "node:path";
import { storeFolder, type Worktree } from "../../workspace/repository.ts";

export const ALERT_FILE = "holdstrue-alert";

/** A file that is written in place whenever a background run has a result for someone. A host can watch it. */
export function alertPath(worktree: Worktree): string {
  return join(storeFolder(worktree), ALERT_FILE);
}
