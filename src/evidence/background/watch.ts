/** Notices that a running check's inputs have changed. The receipt does not rest on this: it only saves the machine's time. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Difference } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { changesBetween } from "../../tree/listings.ts";
import { folderOf } from "../../tree/paths.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { isWrittenByHand } from "../../tree/snapshots/rebuilt.ts";
import { besidesInputs } from "../checks/behind.ts";
import { byproducts, outputPaths } from "../checks/outputs.ts";
import { originOf } from "../checks/own-files.ts";
import { receiptsOf } from "../checks/receipt.ts";

const SHORTEST_PAUSE_MS = 500;
/** The pause is at least this many times what a look costs, so that looking takes 2% of one core. */
const LOOK_FACTOR = 50;
/** Tests write files of code for a moment, so an edit counts only when it has lasted. */
const LASTING_MS = { changed: 300, added: 3000 };

/** Resolves once someone has edited what the check rests on. Rejects when `signal` aborts. */
export async function editOfInputs(
  repo: Repo,
  check: NamedCheck,
  start: Scan,
  signal: AbortSignal,
  onLook: (present: Scan) => void,
): Promise<void> {
  const editsIn = editFinder(repo, check, start);
  let seenAt = new Map<string, number>();

  for (let pause = SHORTEST_PAUSE_MS; ; ) {
    await sleep(pause, undefined, { signal });

    const now = performance.now();
    const usage = process.cpuUsage();
    const present = scan(repo);
    onLook(present);
    const edits = editsIn(present);
    seenAt = new Map(edits.map(([path]) => [path, seenAt.get(path) ?? now]));
    const waits = edits.map(
      ([path, before]) => (seenAt.get(path) ?? now) + LASTING_MS[before ? "changed" : "added"] - now,
    );
    if (waits.some((wait) => wait <= 0)) return;

    const { user, system } = process.cpuUsage(usage);
    const usual = Math.max(SHORTEST_PAUSE_MS, (LOOK_FACTOR * (user + system)) / 1000);
    pause = waits.reduce((shortest, wait) => Math.min(shortest, wait + 1), usual);
  }
}

function editFinder(repo: Repo, check: NamedCheck, start: Scan): (present: Scan) => Difference[] {
  const { evidenceStore } = repo;
  const covers = coveredBy(coverageOf(check, besidesInputs(repo, check)));
  const folders = new Set(["", ...start.files.folders.map(({ path }) => path)]);
  const receipts = receiptsOf(evidenceStore, check.name);
  const own = new Set([
    ...outputPaths(repo),
    ...receipts.flatMap(({ rewritten, created = [] }) => [...rewritten, ...created]),
  ]);

  function isEdit([path, before]: Difference, present: Scan): boolean {
    // A file in a new folder is more likely a test's fixture than anyone's work.
    if (!covers(path) || own.has(path) || !folders.has(folderOf(path))) return false;

    const tracked = (present.trackingOf(path) ?? start.trackingOf(path)) === "tracked";
    const origin = originOf({ path, tracked, again: false });
    const isDraft = origin === "perhaps" && before !== "" && (isWrittenByHand(path) || path.endsWith(".json"));
    return origin === "edit" || isDraft;
  }

  return (present) => {
    const edits =
      changesBetween(evidenceStore, start.tree, present.tree)?.filter((each) => isEdit(each, present)) ?? [];
    if (edits.length === 0) return [];

    const isByproduct = byproducts(repo, present);
    return edits.filter((edit) => !isByproduct(check, edit));
  };
}
