import { endSessions } from "../../evidence/background/control.ts";
import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { deleteSnapshots, snapshotsFolderOf, unrestoredLosses } from "../../setup/snapshots.ts";
import { removeInstallation } from "../../setup/uninstall/uninstall.ts";
import { EvidenceStore } from "../../store/evidence-store.ts";
import { bytesIn } from "../../store/litter.ts";
import { orUndefined } from "../../text/errors.ts";
import { counted, formatBytes } from "../../text/numbers.ts";
import { placeOfCopy, removeCopy } from "../../tree/scratch/place.ts";
import { statOf } from "../../workspace/files.ts";
import { worktreesOf } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import { ask, isAtTerminal } from "../terminal/ask.ts";
import { currentWorktree, type Report, say } from "../terminal/report.ts";

interface UninstallOptions {
  readonly deleteSnapshots?: boolean;
  readonly json?: boolean;
}

export async function uninstall(options: UninstallOptions): Promise<Report> {
  const worktree = currentWorktree();
  const caller = callerIn(worktree);
  if (options.deleteSnapshots) assertPerson(caller, "delete the snapshots");

  for (const each of worktreesOf(worktree)) {
    orUndefined(() => endSessions({ evidenceStore: new EvidenceStore(each) }, () => true));
    removeCopy(placeOfCopy(each.root));
  }

  const { files, store: folder } = removeInstallation(worktree);
  const store = folder && shown(folder);
  const removed = [...new Set(files.filter(({ keptBecause }) => !keptBecause).map(({ path }) => shown(path)))];
  const kept = files.filter(({ keptBecause }) => keptBecause);
  const snapshots = await settleSnapshots(snapshotsFolderOf(worktree), options, isAtTerminal(caller));

  const nothing = kept.length > 0 ? "Nothing was taken out." : "holdstrue is not set up here.";
  return {
    data: { removed, kept: kept.map(({ path }) => shown(path)), store, snapshots },
    lines: [
      removed.length > 0 ? `Taken out of: ${removed.join(", ")}` : nothing,
      ...kept.map(({ path, keptBecause }) => `Kept ${shown(path)}, ${keptBecause}.`),
      ...(store
        ? [`The ledger, receipts, facts and tasks are still in ${store}. Delete that folder if you want none of them.`]
        : []),
      ...(snapshots ? [describeSnapshots(snapshots)] : []),
    ],
  };
}

interface SettledSnapshots {
  readonly folder: string;
  readonly bytes: number;
  readonly deleted: boolean;
}

/** Null if the repository has none. */
async function settleSnapshots(
  folder: string,
  options: UninstallOptions,
  canAsk: boolean,
): Promise<SettledSnapshots | null> {
  if (!statOf(folder)) return null;

  const bytes = bytesIn(folder);
  const deleted = options.deleteSnapshots ?? (canAsk && !options.json && (await wantsThemDeleted(folder, bytes)));
  if (deleted) deleteSnapshots(folder);
  return { folder, bytes, deleted };
}

async function wantsThemDeleted(folder: string, bytes: number): Promise<boolean> {
  const lost = new Set(orUndefined(() => unrestoredLosses(folder))?.map(({ file }) => file));
  say(`Copies of this repository's uncommitted and ignored files take ${formatBytes(bytes)} in ${folder}.`);
  if (lost.size > 0) say(`They have lost work of ${counted(lost.size, "file")}, which \`holdstrue restore\` lists.`);

  return /^y(es)?$/i.test((await ask("Delete them? [y/N] ")) ?? "");
}

function describeSnapshots({ folder, bytes, deleted }: SettledSnapshots): string {
  return deleted
    ? `Deleted the snapshots (${formatBytes(bytes)}).`
    : `Copies of uncommitted and ignored files (${formatBytes(bytes)}) are still in ${folder}. \`holdstrue uninstall --delete-snapshots\` deletes them.`;
}
