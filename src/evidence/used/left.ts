/** How the checks have left the places that they write, so that one check's output need not make another stale. */
import type { Repo } from "../../tree/repo.ts";
import type { UsedPlace } from "./places.ts";

interface LeftPlace {
  readonly digest: string;
  readonly count: number;
  /** The check, and the files that it ran on. */
  readonly by: string;
  readonly at: number;
  /** The latest change that no check made. */
  readonly editedAt: number;
  /** Whether two runs on the same files have left it otherwise. */
  readonly varies: boolean;
}

interface Left {
  readonly version: 2;
  readonly places: Record<string, LeftPlace>;
}

const FILE = "left.json";
const MAX_PLACES = 5000;

export function leftByRuns({ evidenceStore }: Repo): Map<string, LeftPlace> {
  return new Map(Object.entries(evidenceStore.readRecord<Left>(FILE, 2)?.places ?? {}));
}

export function noteLeft(repo: Repo, written: readonly UsedPlace[], run: { by: string; startedAt: number }): void {
  if (written.length === 0) return;

  const { by, startedAt } = run;
  const places = leftByRuns(repo);
  for (const { name, digest, files, count } of written) {
    if (digest === undefined) continue;

    const before = places.get(name);
    const edits = files.map(([, at]) => at).filter((at) => at > (before?.at ?? 0) && at <= startedAt);
    if (before && count < before.count) edits.push(startedAt);
    const editedAt = edits.reduce((latest, at) => Math.max(latest, at), before?.editedAt ?? 0);
    const differs = before?.by === by && before.digest !== digest && edits.length === 0;

    places.delete(name);
    places.set(name, { digest, count, by, at: Date.now(), editedAt, varies: before?.varies || differs });
  }
  const left: Left = { version: 2, places: Object.fromEntries([...places].slice(-MAX_PLACES)) };
  repo.evidenceStore.writeRecord(FILE, left);
}
