/** Whether a check is a build: by what its scripts say, or by what a run of it was seen to do. */
import { join } from "node:path";
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { statOf } from "../../workspace/files.ts";
import { builds, SCRATCH } from "../project/builds.ts";
import { workspaceOf } from "../project/packages.ts";
import { definitionOf, receiptsOf } from "./receipt.ts";

const OUTPUT_FOLDERS = ["dist", "build", "out", "lib"];

/** A build is never ended halfway, and never runs in the background. */
export function isBuild({ evidenceStore, worktree }: Repo, check: Check): boolean {
  const own = definitionOf(check);
  const wasSeen = receiptsOf(evidenceStore, check.name).some(({ built, definition }) => built && definition === own);
  return wasSeen || builds(check, filesOnDisk(worktree.root));
}

/**
 * Whether all that is in some untracked folder of build output was created since a time. A file that is only written
 * again does not tell, since a watcher that someone has left running does that too.
 */
export function remadeOutput({ worktree: { root } }: Repo, check: Check, present: Scan, since: number): boolean {
  const files = filesOnDisk(root);
  const isNew = (path: string) => {
    const stats = statOf(join(root, path));
    return (
      stats !== undefined && (stats.birthtimeMs || stats.ctimeMs) > since && present.trackingOf(path) !== "tracked"
    );
  };

  return [check.cwd, ...workspaceOf(files, check.cwd).members]
    .flatMap((folder) => OUTPUT_FOLDERS.map((name) => within(folder, name)))
    .some((folder) => {
      const names = files.list(folder).filter((name) => !name.startsWith(".") && !SCRATCH.test(name));
      return names.length > 0 && names.every((name) => isNew(within(folder, name)));
    });
}
