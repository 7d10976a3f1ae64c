/** What a command or a page opens in order to work on the tasks of one worktree. */

import { CONFIG_FILE, type Config } from "../config/config.ts";
import { signerAt } from "../config/device.ts";
import type { Library } from "../config/library.ts";
import { packagePath } from "../program.ts";
import { repoOf } from "../session/open-repo.ts";
import { openDataDatabase } from "../store/data-database.ts";
import type { Database } from "../store/database.ts";
import { nounOf, signWith } from "../tasks/chain.ts";
import { lockTask } from "../tasks/lock.ts";
import type { Repo } from "../tree/repo.ts";
import { homeFolder } from "../workspace/home.ts";
import { storeFolder, type Worktree } from "../workspace/repository.ts";
import { type Catalogue, openCatalogue } from "./catalogue.ts";

/** Takes a notify command that has been started. The promise says why that failed, if it did, and never rejects. */
export type OnNotify = (failure: Promise<string | undefined>) => void;

export interface TaskStore {
  readonly worktree: Worktree;
  readonly store: string;
  readonly database: Database;
  readonly onNotify: OnNotify;
}

/** The tasks, with the config that is in force. */
export interface Project extends TaskStore {
  readonly repo: Repo;
}

/** Unless `create` is set, a repository that has no store gets none. */
export function openTaskStore(worktree: Worktree, onNotify: OnNotify, create = false): TaskStore {
  const store = storeFolder(worktree);
  const database = openDataDatabase(store, { create });
  signWith(database, () => signerAt(homeFolder()));
  return { worktree, store, database, onNotify };
}

/** Reads the config as it is now. */
export function projectOf(tasks: TaskStore): Project {
  return { ...tasks, repo: repoOf(tasks.worktree) };
}

export function catalogueOf(worktree: Worktree, config: Config): Catalogue {
  return openCatalogue(worktree, config, homeFolder(), packagePath("builtin"));
}

/** The project's own workflows and skills. Throws if one of them has a mistake. */
export function checkedLibrary(worktree: Worktree, config: Config): Library {
  const { own, read } = catalogueOf(worktree, config);
  for (const name of own.workflows.keys()) read(name);
  return own;
}

/** Throws unless a person has trusted the config as it stands. */
export function assertTrusted({ config }: Repo): void {
  if (config.problem) throw new Error(config.problem);
  if (!config.trusted && (config.everTrusted || config.checks.length > 0))
    throw new Error(`${CONFIG_FILE} is not trusted as it stands. Read it, then run \`holdstrue trust\`.`);
}

/** Does `work` while no other runner has the task or forest. */
export async function whileLocked<Result>(
  { store }: TaskStore,
  id: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const release = lockTask(store, id);
  if (!release)
    throw new Error(`Another runner has ${nounOf(id)} ${id}. \`holdstrue task show ${id}\` says how far it is.`);
  return work().finally(release);
}
