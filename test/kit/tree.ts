import { validateConfig } from "../../src/config/validate.ts";
import { openRepo } from "../../src/session/live.ts";
import { findWorktree } from "../../src/workspace/repository.ts";

/** A test's repository, or a folder's, as the source opens it. */
export function opened(repo, { root = repo.root, time = 60_000 } = {}) {
  return openRepo(findWorktree(root), { home: repo.home, validateConfig }, Date.now() + time);
}

/** The files `*.up` are stored in capitals, and the filter notes each of its runs in ~/filtered. */
export const CAPITALS = `git config filter.up.clean 'echo >> ~/filtered; tr a-z A-Z'
git config filter.up.smudge 'echo >> ~/filtered; tr A-Z a-z'
echo '*.up filter=up' >> .gitattributes`;
