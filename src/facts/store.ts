import { openDataDatabase } from "../store/data-database.ts";
import type { Database } from "../store/database.ts";
import type { Repo } from "../tree/repo.ts";
import { openWorkspace, type Workspace } from "../tree/workspace.ts";
import { storeFolder } from "../workspace/repository.ts";

/** A repository's facts, and the worktree in which they are judged, for the length of one request. */
export interface FactStore {
  readonly repo: Repo;
  readonly database: Database;
  readonly workspace: Workspace;
  /** When the request began. A probe that was read since is fresh, whatever its ttl. */
  readonly now: number;
  /** Whether it may run probes and checks. If not, it goes by what has been run. */
  readonly mayRun: boolean;
  /** Whether a stale fact gives the text of its lines. That is for a person: a model may not have read the file. */
  readonly showsLines: boolean;
}

export function openFactStore(
  repo: Repo,
  options: { mayRun: boolean; create?: boolean; waitMs?: number; hurried?: boolean; showsLines?: boolean },
): FactStore {
  const { worktree, home, deadline } = repo;
  const database = openDataDatabase(storeFolder(worktree), options);
  return {
    repo,
    database,
    workspace: openWorkspace(worktree, home, deadline),
    now: Date.now(),
    mayRun: options.mayRun,
    showsLines: options.showsLines ?? false,
  };
}
