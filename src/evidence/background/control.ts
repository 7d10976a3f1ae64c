/** What any process may do with the background run: see it, change its state, and make it give way. */
import type { EvidenceStore } from "../../store/evidence-store.ts";
import { withLock } from "../../store/lock.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { statOf } from "../../workspace/files.ts";
import { blockUntil, endMarked, isAlive } from "../../workspace/processes.ts";
import { type BackgroundRun, type BackgroundState, type Listener, readState, statePath, writeState } from "./state.ts";

/** Set for all that a background run starts, to its id. */
export const BACKGROUND_VARIABLE = "HOLDSTRUE_BACKGROUND";

/** Has the id of the run that is to end. It may be in the inbox, since a caller in a sandbox can send no signal. */
const REQUEST = "give-way";

const LOCK_WAIT_MS = 3000;
/** The run touches its state every second, for those who cannot see its process. */
const SILENT_MS = 15_000;
/** A check's processes get 2 s to end by themselves. */
const PATIENCE_MS = 3500;

type Place = Pick<Repo, "evidenceStore">;

function isRunning(evidenceStore: EvidenceStore, run: BackgroundRun): boolean {
  const alive = isAlive(run.process);
  if (alive === false || (alive && run.process.birth !== undefined)) return alive;
  return Math.abs(Date.now() - (statOf(statePath(evidenceStore))?.mtimeMs ?? 0)) < SILENT_MS;
}

export function liveRun(evidenceStore: EvidenceStore): BackgroundRun | undefined {
  const run = readState(evidenceStore)?.run;
  return run && isRunning(evidenceStore, run) ? run : undefined;
}

/** The check that runs now comes first. Those after it are `queued`, and their `since` is when they were asked for. */
export function runningInBackground({ evidenceStore }: Place): { check: string; since: number; queued: boolean }[] {
  const state = readState(evidenceStore);
  if (!state?.run || !isRunning(evidenceStore, state.run)) return [];

  const found = state.run.isTracing ? [] : [{ check: state.run.check, since: state.run.since, queued: false }];
  for (const { checks, askedAt } of state.sessions)
    for (const check of checks)
      if (askedAt !== undefined && !found.some((each) => each.check === check))
        found.push({ check, since: askedAt, queued: true });
  return found;
}

/** Lets `change` edit the state under its lock, with the dead taken out. Throws if the store cannot be written. */
export function changeState<Result>(evidenceStore: EvidenceStore, change: (state: BackgroundState) => Result): Result {
  const edit = () => {
    const state = readState(evidenceStore) ?? { version: 1, sessions: [] };
    const dead = state.run && !isRunning(evidenceStore, state.run) ? state.run : undefined;
    if (dead) dropRun(state);
    state.sessions = state.sessions.filter(({ hostProcess }) => isAlive(hostProcess) !== false);

    const result = change(state);
    writeState(evidenceStore, { ...state, sessions: state.sessions.filter(isListening) });
    return { result, dead };
  };

  const edited = withLock(`${statePath(evidenceStore)}.lock`, edit, LOCK_WAIT_MS);
  if (!edited) throw new Error("another process has locked the state of the background run");
  if (edited.dead) endMarked(BACKGROUND_VARIABLE, edited.dead.id);
  return edited.result;
}

function isListening({ checks, results }: Listener): boolean {
  return checks.length + results.length > 0;
}

/** What the sessions have asked for is left for their next stops. */
export function dropRun(state: BackgroundState): void {
  state.run = undefined;
  for (const listener of state.sessions) listener.askedAt = undefined;
}

/** Ends the background run of another process, and returns when it is gone with all that it started. Never throws. */
export function makeWay({ evidenceStore }: Place): void {
  const run = readState(evidenceStore)?.run;
  if (!run || run.id === process.env[BACKGROUND_VARIABLE]) return;

  const isGone = () => liveRun(evidenceStore)?.id !== run.id;
  evidenceStore.write(REQUEST, run.id);
  if (!blockUntil(isGone, PATIENCE_MS) && isAlive(run.process)) {
    orUndefined(() => process.kill(run.process.pid, "SIGKILL"));
    blockUntil(isGone, PATIENCE_MS / 4);
  }

  // A run that was killed has not cleared up.
  if (readState(evidenceStore)?.run?.id === run.id) orUndefined(() => changeState(evidenceStore, () => undefined));
}

/** Forgets the sessions that are over, and any whose host has died. The run ends if nobody else waits for it. */
export function endSessions(place: Place, isOver: (listener: Listener) => boolean): void {
  if (!readState(place.evidenceStore)) return;

  const isWanted = changeState(place.evidenceStore, (state) => {
    state.sessions = state.sessions.filter((listener) => !isOver(listener));
    return state.sessions.some(({ askedAt, checks }) => askedAt !== undefined && checks.length > 0);
  });
  if (!isWanted) makeWay(place);
}

export function mustGiveWay(evidenceStore: EvidenceStore, id: string): boolean {
  return evidenceStore.read(REQUEST)?.toString() === id;
}
