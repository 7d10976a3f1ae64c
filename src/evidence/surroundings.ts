import type { ShellSurroundings } from "../shell/words.ts";
import type { Repo } from "../tree/repo.ts";
import { statOf } from "../workspace/files.ts";
import { findWorktree } from "../workspace/repository.ts";

/** For following an agent's command line, or a check's. */
export function surroundingsOf({ home }: Repo): ShellSurroundings {
  return {
    home,
    list: () => undefined,
    typeOf: (path) => statOf(path) && (statOf(path)?.isDirectory() ? "folder" : "file"),
    ownerOf: (folder) => findWorktree(folder)?.root,
  };
}
