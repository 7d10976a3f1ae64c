import { removeInstallation } from "../../setup/uninstall/uninstall.ts";
import { shown } from "../../workspace/user-files.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export function uninstall(): Report {
  const { files, store: folder } = removeInstallation(currentWorktree());
  const store = folder && shown(folder);
  const removed = [...new Set(files.filter(({ keptBecause }) => !keptBecause).map(({ path }) => shown(path)))];
  const kept = files.filter(({ keptBecause }) => keptBecause);

  const nothing = kept.length > 0 ? "Nothing was taken out." : "holdstrue is not set up here.";
  return {
    data: { removed, kept: kept.map(({ path }) => shown(path)), store },
    lines: [
      removed.length > 0 ? `Taken out of: ${removed.join(", ")}` : nothing,
      ...kept.map(({ path, keptBecause }) => `Kept ${shown(path)}, ${keptBecause}.`),
      ...(store
        ? [`The ledger, receipts, facts and tasks are still in ${store}. Delete that folder if you want none of them.`]
        : []),
    ],
  };
}
