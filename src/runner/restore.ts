/** Makes a new database of the user's data from the last sound backup, the damaged one, and what `sync` has kept. */
import { constants, copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { doubtAbout } from "../config/keys.ts";
import { salvageFacts, takeBatch } from "../facts/exchange.ts";
import { soundBackup } from "../store/backups.ts";
import { dataPath, migrated, readableFormat } from "../store/data-database.ts";
import { Database, withDatabase } from "../store/database.ts";
import { inside } from "../store/litter.ts";
import { logLengths, salvageLog } from "../store/salvage.ts";
import { nounOf } from "../tasks/chain.ts";
import { howToSettle } from "../tasks/forks.ts";
import { isTaskLocked } from "../tasks/lock.ts";
import { noteCaughtUp, noteWorktree, worktreePath } from "../tasks/log.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import { readText } from "../workspace/files.ts";
import { git } from "../workspace/git.ts";
import { storeFolder, type Worktree } from "../workspace/repository.ts";
import { readBlob } from "./git.ts";
import { batchesIn } from "./sync/facts.ts";
import { readLogCommit } from "./sync/log-commit.ts";
import { type LogStore, receive } from "./sync/receive.ts";
import { FACTS, mirrored, TASKS } from "./sync/remote.ts";

export interface RestoredLog {
  readonly id: string;
  /** Where its latest event came from. Null if nothing of it could be had. */
  readonly from: "database" | "backup" | "refs" | null;
  readonly events: number;
  /** Null if the damaged file no longer says how many it had. */
  readonly lost: number | null;
}

export interface Restored {
  /** Where the damaged file is now, if there was one. */
  readonly kept: string | null;
  readonly backup: string | null;
  readonly logs: readonly RestoredLog[];
  /** Whether the damaged file still said which logs it had. If not, one that never ran can be lost without a trace. */
  readonly listed: boolean;
  /** `whole`: whether those recorded since the backup could be read too. */
  readonly facts: { readonly count: number; readonly whole: boolean };
  readonly refusals: readonly string[];
}

const ID = /^[tf][\da-z]{7}$/;

/** The new file takes the old one's place in one step. If this throws, nothing has changed. */
export function restoreData(worktree: Worktree, home: string): Restored {
  const store = storeFolder(worktree);
  const folders = inside(join(store, "tasks")).map((folder) => basename(folder));
  const held = folders.find((id) => id !== "restore" && isTaskLocked(store, id));
  if (held) throw new Error(`A process is at work on ${held}, so nothing is restored. End it, and try again.`);

  const path = dataPath(store);
  const draft = `${path}.${process.pid}.tmp`;
  const backup = soundBackup(store) ?? null;
  try {
    rmSync(draft, { force: true });
    if (backup) copyFileSync(backup, draft);

    const recovered = withDatabase(draft, (database) => {
      readableFormat(database);
      const known = folders.filter((id) => ID.test(id));
      return recover({ database: migrated(database), store, home }, worktree, known);
    });
    const kept = keepDamaged(path);
    renameSync(draft, path);
    return { kept, backup, ...recovered };
  } finally {
    rmSync(draft, { force: true });
  }
}

/** `known` are the logs that have left other traces. */
function recover(logStore: LogStore, worktree: Worktree, known: readonly string[]): Omit<Restored, "kept" | "backup"> {
  const { database, store } = logStore;
  const sources = new Map<string, RestoredLog["from"]>(
    [...(logLengths(database)?.keys() ?? [])].map((id) => [id, "backup"]),
  );

  const damaged = existsSync(dataPath(store)) ? orUndefined(() => new Database(dataPath(store))) : undefined;
  const listed = damaged && logLengths(damaged);
  const lengths = listed ?? new Map<string, number>();
  for (const id of lengths.keys()) if (damaged && salvageLog(damaged, database, id)) sources.set(id, "database");
  const whole = damaged !== undefined && salvageFacts(damaged, database);
  damaged?.close();

  const refusals = takeRefs(logStore, worktree.root, sources);
  for (const [id, from] of sources) if (from !== "database") findWorktreeAgain(database, worktree, id, from === "refs");

  const now = logLengths(database) ?? new Map<string, number>();
  const logs = [...new Set([...now.keys(), ...lengths.keys(), ...known])].map((id): RestoredLog => {
    const events = now.get(id) ?? 0;
    const had = lengths.get(id);
    const from = sources.get(id) ?? null;
    return { id, from, events, lost: from === "database" ? 0 : had === undefined ? null : Math.max(0, had - events) };
  });
  const count = database.get<{ count: number }>("SELECT count(*) AS count FROM facts")?.count ?? 0;
  return { logs, listed: listed !== undefined, facts: { count, whole }, refusals };
}

/** By the rules of `sync`, so only what a trusted key has signed. Returns why any was not taken. */
function takeRefs(logStore: LogStore, root: string, sources: Map<string, RestoredLog["from"]>): string[] {
  const refusals = new Set<string>();
  const trying = (take: () => void) => {
    try {
      take();
    } catch (error) {
      refusals.add(messageOf(error));
    }
  };

  for (const [ref, logCommit] of mirrored(root)) {
    const id = ref.slice(TASKS.length);
    for (const blob of ref === FACTS ? batchesIn(git(root, ["ls-tree", logCommit.commit])) : [])
      trying(() =>
        takeBatch(logStore.database, readBlob(root, blob) ?? Buffer.alloc(0), (device) =>
          doubtAbout([device], logStore.home),
        ),
      );

    if (!ref.startsWith(TASKS) || !ID.test(id) || sources.get(id) === "database") continue;
    trying(() => {
      const received = receive(logStore, readLogCommit(root, id, logCommit), { mayReapply: false });
      if (received === "new" || received === "longer") sources.set(id, "refs");
      if (received === "fork") refusals.add(howToSettle(id));
    });
  }
  return [...refusals];
}

/** Its files may be later than the log now is. They stay as they are, and count as edits by hand. */
function findWorktreeAgain(database: Database, { commonDir }: Worktree, id: string, isFromRefs: boolean): void {
  const gitDir = join(commonDir, "worktrees", id);
  const written = nounOf(id) === "task" ? readText(join(gitDir, "gitdir"))?.trim() : undefined;
  const marker = written && resolve(gitDir, written);
  if (!marker || !existsSync(marker)) return;

  const isForgotten = worktreePath(database, id) === undefined;
  if (isForgotten) noteWorktree(database, id, dirname(marker));
  if (isForgotten || isFromRefs) noteCaughtUp(database, id);
}

/** Its journal goes with it, or SQLite would play that into the new file. */
function keepDamaged(path: string): string | null {
  const kept = `${path}.damaged-${new Date().toISOString().replace(/\W/g, "")}`;
  const exists = existsSync(path);
  if (exists) copyFileSync(path, kept, constants.COPYFILE_EXCL);
  if (existsSync(`${path}-journal`)) renameSync(`${path}-journal`, `${kept}-journal`);
  return exists ? kept : null;
}
