/**
 * One run of a check at a time in a worktree. It is a file that its holder renews, and not the system's lock of
 * store/lock.ts, since a check must also run where a sandbox keeps SQLite from the store.
 */
import { readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { digest } from "../../basis/digest.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";
import { orUndefined } from "../../text/errors.ts";
import { processNamespace } from "../../workspace/processes.ts";

const BEAT_MS = 1000;
const SILENT_MS = 15_000;
const POLL_MS = 50;

const FOLDER = "running";

/**
 * Waits until no other process is running a check in this worktree, and then marks it as running. Returns what takes
 * the mark away, or undefined if `signal` aborted first. A mark lapses when its process stops renewing it.
 */
export async function lockCheck(
  evidenceStore: EvidenceStore,
  check: string,
  signal: AbortSignal,
  onWait: () => void,
): Promise<(() => void) | undefined> {
  const name = `${FOLDER}/${digest(check)}`;
  for (let waited = false; !signal.aborted; waited = true) {
    const release = isTaken(evidenceStore, name) ? undefined : mark(evidenceStore, name);
    if (release) return release;

    if (!waited) onWait();
    await sleep(POLL_MS);
  }
  return undefined;
}

export function isAnyCheckRunning(evidenceStore: EvidenceStore): boolean {
  return evidenceStore.list(FOLDER).some((name) => isTaken(evidenceStore, name));
}

function isTaken(evidenceStore: EvidenceStore, name: string): boolean {
  const found = evidenceStore.find(name);
  if (!found) return false;

  const [pid, where] = orUndefined(() => readFileSync(found.path, "utf8"))?.split(" ") ?? [];
  const gone = where === processNamespace() && orUndefined(() => process.kill(Number(pid), 0)) === undefined;
  if (!gone && Math.abs(Date.now() - found.writtenAt) < SILENT_MS) return true;

  if (evidenceStore.find(name)?.writtenAt === found.writtenAt) evidenceStore.remove(name);
  return false;
}

/** Undefined if another process was quicker. Where no mark can be written, the check runs without one. */
function mark(evidenceStore: EvidenceStore, name: string): (() => void) | undefined {
  let own: string | undefined;
  let beaten = false;
  evidenceStore.inFirst(name, (path) => {
    try {
      writeFileSync(path, `${process.pid} ${processNamespace()}`, { flag: "wx" });
      own = path;
    } catch (error) {
      // A full disk takes the file but not its text, and we would wait for our own mark.
      if (!(error instanceof Error && "code" in error && error.code === "EEXIST")) rmSync(path, { force: true });
      beaten = isTaken(evidenceStore, name);
      if (!beaten) throw error;
    }
  });
  if (beaten) return undefined;

  const beat = setInterval(() => orUndefined(() => own && utimesSync(own, new Date(), new Date())), BEAT_MS);
  return () => {
    clearInterval(beat);
    orUndefined(() => own && rmSync(own, { force: true }));
  };
}
