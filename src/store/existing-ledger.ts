import { existsSync } from "node:fs";
import { storeFolder, type Worktree } from "../workspace/repository.ts";
import type { Database } from "./database.ts";
import { ledgerPath, openLedgerDatabase } from "./ledger-database.ts";

/** Reads the ledger for a command. Undefined if no hook has made one yet. */
export function withLedger<Result>(worktree: Worktree, read: (database: Database) => Result): Result | undefined {
  const store = storeFolder(worktree);
  return existsSync(ledgerPath(store)) ? read(openLedgerDatabase(store)) : undefined;
}
