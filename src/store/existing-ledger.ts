import { existsSync } from "node:fs";
import { currentWorktree } from "../cli/terminal/report.ts";
import { keepUp } from "../session/upkeep.ts";
import { orUndefined } from "../text/errors.ts";
import { homeFolder } from "../workspace/home.ts";
import { storeFolder, type Worktree } from "../workspace/repository.ts";
import type { Database } from "./database.ts";
import { ledgerPath, openLedgerDatabase } from "./ledger-database.ts";

/** Reads the ledger for a command. Undefined if no hook has made one yet. */
export function withLedger<Result>(worktree: Worktree, read: (database: Database) => Result): Result | undefined {
  const store = storeFolder(worktree);
  return existsSync(ledgerPath(store)) ? read(openLedgerDatabase(store)) : undefined;
}

/** The commands that write much, or that someone uses who has no hooks. */
const WITH_UPKEEP = /^(run|sync|check)$/;

/** It is no part of the command, and so never fails that. */
export function keepUpAfter(command: string): void {
  if (WITH_UPKEEP.test(command)) orUndefined(() => keepUp(currentWorktree(), homeFolder()));
}
