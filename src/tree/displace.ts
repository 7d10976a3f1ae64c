/** An ignored file is in no tree and no commit, so one that stands in the way of a tracked file is moved, and never written over. */
import { lstatSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../text/errors.ts";

/** Clears the way for new files at these paths. Returns where each thing has gone: beside the worktree. */
export function displace(root: string, paths: readonly string[]): string[] {
  const folder = `${root}.displaced-${Date.now()}`;
  return paths.flatMap((path) => {
    const obstacle = obstacleTo(root, path);
    if (obstacle === undefined) return [];

    mkdirSync(dirname(join(folder, obstacle)), { recursive: true, mode: 0o700 });
    renameSync(join(root, obstacle), join(folder, obstacle));
    return join(folder, obstacle);
  });
}

function obstacleTo(root: string, path: string): string | undefined {
  const parts = path.split("/");
  for (let depth = 1; depth <= parts.length; depth++) {
    const place = parts.slice(0, depth).join("/");
    const stats = orUndefined(() => lstatSync(join(root, place), { throwIfNoEntry: false }));
    if (!stats) return undefined;
    if (!stats.isDirectory()) return place;
  }
  const entries = readdirSync(join(root, path), { recursive: true, withFileTypes: true });
  return entries.some((entry) => !entry.isDirectory()) ? path : undefined;
}
