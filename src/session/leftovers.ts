/** The files that `prune` removes. The user's data, its backups and the sides of forks are never among them. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { digest } from "../basis/digest.ts";
import { trustedConfigs, trustPath } from "../config/trust.ts";
import { KEPT_MS } from "../ledger/bounds.ts";
import { backupFolder } from "../store/backups.ts";
import { openDataDatabase } from "../store/data-database.ts";
import type { Database } from "../store/database.ts";
import { EvidenceStore, INBOX } from "../store/evidence-store.ts";
import { userStateFolder } from "../store/faults.ts";
import { discardedLedgerPath } from "../store/ledger-database.ts";
import { inside, isUntouchedSince, temporariesIn } from "../store/litter.ts";
import { taskFolder } from "../tasks/folder.ts";
import { isTaskLocked } from "../tasks/lock.ts";
import { orUndefined } from "../text/errors.ts";
import { unusedCopies } from "../tree/scratch/place.ts";
import { realPath } from "../workspace/files.ts";
import { storeFolder, type Worktree } from "../workspace/repository.ts";

export interface Leftover {
  readonly kind: "temporary" | "cache" | "marks" | "evidence" | "logs";
  readonly path: string;
}

/** No write takes this long. */
const ABANDONED_MS = 60 * 60 * 1000;

/** Those not used for `age`. It looks as it goes, so that a caller can stop early. */
export function* leftoversOf(worktree: Worktree, home: string, age: number): Generator<Leftover> {
  const store = storeFolder(worktree);
  const state = userStateFolder(home);
  const older = (kind: Leftover["kind"], paths: readonly string[], than = age) =>
    paths.flatMap((path) => (isUntouchedSince(path, Date.now() - than) ? { kind, path } : []));

  const temporaries = [...temporariesIn(store, 1), ...temporariesIn(backupFolder(store), 1)];
  yield* older("temporary", temporaries, ABANDONED_MS);
  yield* older("cache", [discardedLedgerPath(store), ...inside(store, /^config-.*\.json$/)]);
  yield* unusedIndex(store, age);
  yield* unusedCopies(Math.max(age, ABANDONED_MS)).map((path): Leftover => ({ kind: "cache", path }));
  // While its session may come back, a mark keeps that from reusing a result.
  const marks = [...inside(store, /^gap-/), ...inside(state, /^gap-/), ...inside(join(state, "pending"))];
  yield* older("marks", marks, Math.max(age, KEPT_MS));

  // Without the data, it is not known what rests on the rest.
  const database = orUndefined(() => openDataDatabase(store, { waitMs: 300 }));
  const needs = database && orUndefined(() => needsOf(database, worktree, home));
  if (!needs) return;

  for (const evidenceStore of evidenceStoresOf(worktree, needs.open)) {
    yield* older("temporary", temporariesIn(evidenceStore, 3), ABANDONED_MS);
    yield* unusedIndex(evidenceStore, age);
    yield* older(
      "cache",
      ["related", "builds", "traces"].flatMap((name) => inside(join(evidenceStore, name))),
    );
    const byName = ["receipts", "parts", "partial", "cases", "probes", "running"].flatMap((name) =>
      inside(join(evidenceStore, name)),
    );
    yield* older(
      "evidence",
      byName.filter((path) => needs.names?.has(basename(path, ".json")) === false),
    );
  }
  yield* older("evidence", foreignInboxes(worktree));

  for (const folder of inside(join(store, "tasks"))) {
    const isEnded = needs.ended.has(basename(folder).replace(/-turn$/, ""));
    yield* older("temporary", [...temporariesIn(folder, 1), ...inside(folder, /^notify-/)], ABANDONED_MS);
    if (isEnded && isUntouchedSince(folder, Date.now() - age)) yield* older("logs", logsOf(store, basename(folder)));
  }
}

/**
 * `names` are the digests of the checks and probes that a trusted config has, or a fact cites. They are not known in a
 * clone that has been moved or copied, until it is trusted again.
 */
function needsOf(database: Database, { commonDir }: Worktree, home: string) {
  const cited = database.all<{ name: string }>(
    "SELECT DISTINCT value ->> 'name' AS name FROM facts, json_each(body, '$.evidence') WHERE name IS NOT NULL",
  );
  const trusted = trustedConfigs(trustPath(commonDir, home));
  const configured = trusted.flatMap(({ config }) => [...config.checks, ...config.probes]);
  const idsWhere = (open: number) =>
    new Set(database.all<{ id: string }>("SELECT id FROM tasks WHERE open = ?", open).map(({ id }) => id));
  return {
    names: trusted.length > 0 ? new Set([...cited, ...configured].map(({ name }) => digest(name))) : undefined,
    open: idsWhere(1),
    ended: idsWhere(0),
  };
}

/** An open task has checks of its own, so its worktree is left out. */
function evidenceStoresOf(worktree: Worktree, open: ReadonlySet<string>): string[] {
  const { commonDir, gitDir } = worktree;
  const gitDirs = [commonDir, ...inside(join(commonDir, "worktrees"))].filter((each) => !open.has(basename(each)));
  const inbox = gitDirs.includes(gitDir) && hasInbox(worktree) ? new EvidenceStore(worktree).folders.slice(1) : [];
  return [...gitDirs.map((each) => join(each, "holdstrue", "evidence")), ...inbox];
}

/** It lies in the worktree, where a link could lead anywhere. */
const hasInbox = ({ root }: Worktree) => realPath(join(root, INBOX)) === join(root, INBOX);

/** Those from before the checkout was moved or copied count for nothing. */
function foreignInboxes(worktree: Worktree): string[] {
  const [, own] = new EvidenceStore(worktree).folders;
  const isEvidenceStore = (path: string) => basename(path).length === basename(own).length && inside(path).length > 0;
  return hasInbox(worktree) ? inside(dirname(own)).filter((path) => path !== own && isEvidenceStore(path)) : [];
}

/** An index that is in use has its write-ahead log beside it. */
function unusedIndex(folder: string, age: number): Leftover[] {
  const files = inside(folder, /^index\.db(-wal|-shm)?$/);
  const since = Date.now() - (files.length > 1 ? Math.max(age, KEPT_MS) : age);
  return files.every((path) => isUntouchedSince(path, since)) ? files.map((path) => ({ kind: "cache", path })) : [];
}

function logsOf(store: string, id: string): string[] {
  const folder = taskFolder(store, id);
  if (orUndefined(() => isTaskLocked(store, id)) !== false) return [];

  const holdsWork = inside(folder, /\.tw\b/).length > 0 || existsSync(join(folder, "lap"));
  return holdsWork ? inside(folder, /\.log$/) : [folder];
}
