import { rmSync } from "node:fs";
import { KEPT_MS, pruneLedger } from "../../ledger/bounds.ts";
import { type Leftover, leftoversOf } from "../../session/leftovers.ts";
import { backUp, isBackupDue } from "../../store/backups.ts";
import { dataPath, openDataDatabase } from "../../store/data-database.ts";
import type { Database } from "../../store/database.ts";
import { withLedger } from "../../store/existing-ledger.ts";
import { bytesIn } from "../../store/litter.ts";
import { counted, formatBytes } from "../../text/numbers.ts";
import { homeFolder } from "../../workspace/home.ts";
import { storeFolder } from "../../workspace/repository.ts";
import { describeError } from "../../workspace/user-files.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export interface PruneOptions {
  readonly olderThan?: number;
  readonly dryRun?: boolean;
}

const NAMES: Readonly<Record<Leftover["kind"], string>> = {
  temporary: "unfinished files",
  cache: "caches",
  marks: "marks of lost events",
  evidence: "evidence that nothing needs",
  logs: "logs of ended tasks",
};

/** One step that fails does not keep the others from freeing space. */
export function prune({ olderThan = KEPT_MS, dryRun = false }: PruneOptions): Report {
  const worktree = currentWorktree();
  const store = storeFolder(worktree);
  const problems: string[] = [];
  function trying<Result>(step: () => Result): Result | undefined {
    try {
      return step();
    } catch (error) {
      problems.push(describeError(error));
      return undefined;
    }
  }

  // Files go first, since on a full disk the ledger needs room even to shrink.
  const files: (Leftover & { bytes: number })[] = [];
  for (const { kind, path } of leftoversOf(worktree, homeFolder(), olderThan))
    trying(() => {
      const bytes = bytesIn(path);
      if (!dryRun) rmSync(path, { recursive: true, force: true });
      files.push({ kind, path, bytes });
    });

  const shrunk = trying(() => withLedger(worktree, (database) => shrink(database, olderThan, dryRun)));
  const ledger = shrunk ?? { sessions: 0, bytes: 0 };
  trying(() => {
    const database = openDataDatabase(store);
    if (!dryRun && isBackupDue(dataPath(store), false)) backUp(database);
  });

  const freed = sum([ledger, ...files]);
  const size = bytesIn(store);
  const byKind = Object.entries(NAMES).flatMap(([kind, name]) => {
    const those = files.filter((file) => file.kind === kind);
    return those.length > 0 ? `${name}: ${those.length}, ${formatBytes(sum(those))}` : [];
  });
  const parts = [
    ...(ledger.sessions + ledger.bytes > 0
      ? [`the ledger: ${counted(ledger.sessions, "session")}, ${formatBytes(ledger.bytes)}`]
      : []),
    ...byKind,
  ];
  const outcome =
    parts.length > 0 ? `${dryRun ? "It would free" : "Freed"} ${formatBytes(freed)}.` : "Nothing was pruned.";
  return {
    data: { dryRun, ledger, files, freed, size },
    lines: [`${outcome} The store takes ${formatBytes(size)}.`, ...parts.map((part) => `  ${part}`)],
    problem: problems[0],
  };
}

const sum = (parts: readonly { bytes: number }[]) => parts.reduce((total, { bytes }) => total + bytes, 0);

function shrink(database: Database, age: number, dryRun: boolean): { sessions: number; bytes: number } {
  const before = bytesIn(database.path);
  const { sessions, used } = database.transaction(
    () => ({ sessions: pruneLedger(database, Date.now(), age), used: database.usedBytes() }),
    dryRun ? "ROLLBACK" : "COMMIT",
  );
  if (dryRun || used >= before) return { sessions, bytes: Math.max(0, before - used) };

  database.exec("VACUUM");
  return { sessions, bytes: Math.max(0, before - bytesIn(database.path)) };
}
