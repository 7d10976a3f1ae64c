import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { reasonOf } from "./text.ts";

export interface FoundFiles {
  files: { path: string; size: number }[];
  problems: { path: string; reason: string }[];
}

const PASSED_OVER = new Set([".git", "node_modules"]);

/**
 * The files at and below these paths, in a stable order, each once, with their sizes. Links are followed, but not in
 * circles. A pipe counts as a file only when it is named itself, as by `<(command)`.
 */
export function listFiles(paths: readonly string[]): FoundFiles {
  const listing: FoundFiles = { files: [], problems: [] };
  const seen = new Set<string>();

  const visit = (path: string, named: boolean): void => {
    try {
      const stats = statSync(path, { bigint: true });
      const identity = stats.ino === 0n ? path : `${stats.dev}:${stats.ino}`;
      if (seen.has(identity)) return;
      seen.add(identity);

      if (stats.isDirectory()) {
        const names = readdirSync(path).filter((name) => !PASSED_OVER.has(name));
        for (const name of names.sort()) visit(join(path, name), false);
      } else if (stats.isFile() || (named && stats.isFIFO())) {
        accessSync(path, constants.R_OK);
        listing.files.push({ path, size: Number(stats.size) });
      } else {
        const kind = stats.isFIFO() ? "pipe" : stats.isSocket() ? "socket" : "device";
        listing.problems.push({ path, reason: `it is a ${kind}, not a file` });
      }
    } catch (error) {
      listing.problems.push({ path, reason: reasonOf(error) });
    }
  };

  for (const path of new Set(paths)) visit(path, true);
  return listing;
}
