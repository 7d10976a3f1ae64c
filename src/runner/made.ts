/** Tells the ignored files that the set-up and the checks have made from all others, by when they were written. */
import { lstatSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { isCache } from "../evidence/checks/own-files.ts";
import { IS_NOT_LOADED } from "../evidence/used/packages.ts";
import { isPlanPage } from "../tasks/pages.ts";
import { orUndefined } from "../text/errors.ts";
import { entriesIn } from "../tree/folders.ts";
import type { Repo } from "../tree/repo.ts";
import type { Scan } from "../tree/scan.ts";
import { isRebuilt } from "../tree/snapshots/rebuilt.ts";
import { statOf } from "../workspace/files.ts";

/** When the set-up or a check was running. */
interface Making {
  readonly version: 1;
  readonly spans: readonly (readonly [from: number, to: number])[];
}

/** The files that a fresh checkout has made just so, whoever wrote them here. */
interface Remade {
  readonly version: 1;
  readonly files: readonly (readonly [path: string, ctime: number])[];
}

const FILE = "making.json";
const REMADE = "remade.json";
const MAX_FOUND = 1000;
const LITTER = /(^|\/)(\.DS_Store|Thumbs\.db|\._[^/]+|\.holdstrue\/inbox\/)$/;

export const isLitter = (path: string) => LITTER.test(path);

const spansOf = ({ evidenceStore }: Repo) => evidenceStore.readRecord<Making>(FILE, 1)?.spans ?? [];

const isAmong = (spans: Making["spans"], time: number) => spans.some(([from, to]) => time >= from && time <= to);

/** After a crash, what it had made counts as someone's own. */
export async function whileMaking<Result>(repo: Repo, work: () => Promise<Result>): Promise<Result> {
  const from = timeOnDisk(repo);
  try {
    return await work();
  } finally {
    const making: Making = { version: 1, spans: [...spansOf(repo), [from, timeOnDisk(repo)]] };
    repo.evidenceStore.writeRecord(FILE, making);
  }
}

/** The file system's clock lags behind the system's. */
function timeOnDisk({ evidenceStore }: Repo): number {
  evidenceStore.write("clock", "");
  return evidenceStore.find("clock")?.writtenAt ?? Date.now();
}

export function madeTest(repo: Repo): (path: string, stats: Stats) => boolean {
  const spans = spansOf(repo);
  const isDuring = (time: number) => isAmong(spans, time);
  const began = spans[0]?.[0] ?? 0;
  const remade = new Map(repo.evidenceStore.readRecord<Remade>(REMADE, 1)?.files);

  return (path, { ctimeMs, mtimeMs, birthtimeMs, nlink }) => {
    if (remade.has(path)) return remade.get(path) === ctimeMs || isDuring(ctimeMs);
    // An installer may link a file from its store, and each later link moves its ctime.
    if (nlink > 1 && isRebuilt(path, false)) return mtimeMs < began || isDuring(mtimeMs);
    return (
      isDuring(ctimeMs) && (birthtimeMs === 0 || isDuring(birthtimeMs) || birthtimeMs < began || isRebuilt(path, true))
    );
  };
}

/** Those of these files that are the same in `checkout`, where only the set-up and the checks have run, count as made. */
export function noteRemade({ evidenceStore, worktree }: Repo, checkout: string, paths: readonly string[]): void {
  const found = paths.flatMap((path) => {
    const [own, other] = [join(worktree.root, path), join(checkout, path)];
    const stats = statOf(own);
    const isSame =
      stats?.isFile() &&
      statOf(other)?.size === stats.size &&
      orUndefined(() => readFileSync(own).equals(readFileSync(other)));
    return stats && isSame ? [[path, stats.ctimeMs] as const] : [];
  });
  const earlier = evidenceStore.readRecord<Remade>(REMADE, 1)?.files ?? [];
  const remade: Remade = { version: 1, files: [...new Map([...earlier, ...found])] };
  evidenceStore.writeRecord(REMADE, remade);
}

/** The ignored files that someone else has written, but for caches. `isWanted` is asked of folders too. */
export function strayFiles(repo: Repo, present: Scan, isWanted = (_path: string) => true): string[] {
  const { root } = repo.worktree;
  const isMade = madeTest(repo);
  const found: string[] = [];
  const paths = [...present.files.ignored];

  // The loop goes on to the paths that it adds.
  for (const path of paths) {
    const isInstalled = isRebuilt(path, false);
    if (!isWanted(path) || isCache(path) || isLitter(path) || isPlanPage(path) || found.length >= MAX_FOUND) continue;
    if (isInstalled && path.includes("node_modules/") && IS_NOT_LOADED.test(path.split("/").findLast(Boolean) ?? ""))
      continue;

    if (path.endsWith("/")) {
      for (const entry of entriesIn(join(root, path))) paths.push(path + entry.name + (entry.isDirectory() ? "/" : ""));
    } else {
      const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
      if (stats && !isMade(path, stats)) found.push(path);
    }
  }
  return found;
}

/** Git keeps no folder that has no file. Those that were there when the checks first ran are not the work's. */
export function emptyFolders(repo: Repo, present: Scan): string[] {
  const { root } = repo.worktree;
  const spans = spansOf(repo);
  const isOthers = (time: number) => time > (spans[0]?.[1] ?? Infinity) && !isAmong(spans, time);
  const leaves = present.files.folders.filter(
    ({ path, inside, ctime }) => path !== "" && inside.length === 0 && isOthers(ctime),
  );
  return leaves
    .map(({ path }) => path)
    .filter((path) => !path.startsWith(".holdstrue") && entriesIn(join(root, path)).length === 0)
    .filter((path) => isOthers(lstatSync(join(root, path), { throwIfNoEntry: false })?.birthtimeMs ?? 0));
}

/** Those of a task's `leftOut` that someone else has written. */
export function keptOffIn(repo: Repo, leftOut: readonly string[]): string[] {
  const isMade = madeTest(repo);
  return leftOut.filter((path) => {
    const stats = lstatSync(join(repo.worktree.root, path), { throwIfNoEntry: false });
    return stats && !isMade(path, stats) && !isLitter(path) && !isCache(path);
  });
}
