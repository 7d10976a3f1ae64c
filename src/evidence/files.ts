import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Surroundings } from "../shell/words.ts";
import { decode } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import type { Repo } from "../tree/repo.ts";
import { statOf } from "../workspace/files.ts";
import { findWorktree } from "../workspace/repository.ts";
import type { ProjectFiles } from "./project/files.ts";

/** No script, config or test that is written by hand is larger. */
export const MAX_TEXT_BYTES = 2 * 1024 * 1024;

export function filesOnDisk(root: string): ProjectFiles {
  return {
    read(path) {
      const stats = statOf(join(root, path));
      if (!stats?.isFile()) return undefined;
      return stats.size > MAX_TEXT_BYTES ? "" : orUndefined(() => decode(readFileSync(join(root, path))));
    },
    list: (folder) => orUndefined(() => readdirSync(join(root, folder))) ?? [],
  };
}

/** For following an agent's command line, or a check's. */
export function surroundingsOf({ home }: Repo): Surroundings {
  return {
    home,
    list: () => undefined,
    typeOf: (path) => statOf(path) && (statOf(path)?.isDirectory() ? "folder" : "file"),
    ownerOf: (folder) => findWorktree(folder)?.root,
  };
}
