import { orUndefined } from "../../text/errors.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { git } from "../../workspace/git.ts";
import { proposeSetup } from "./propose-setup.ts";

/** What a new worktree of this checkout would need, by its files. */
export function setupFor(root: string): string | undefined {
  const isCommitted = (path: string) =>
    Boolean(orUndefined(() => git(root, ["--literal-pathspecs", "ls-files", "--", path])));
  return proposeSetup(filesOnDisk(root), isCommitted);
}
