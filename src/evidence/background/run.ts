/** The background run itself: one process that runs what the sessions have asked for, a check at a time, and then ends. */
import { utimesSync } from "node:fs";
import { orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { lowerPriority } from "../../workspace/priority.ts";
import { isAlive } from "../../workspace/processes.ts";
import { changeState, dropRun, mustGiveWay } from "./control.ts";
import { type EndedCheck, runUntilCut, type Terms } from "./one-check.ts";
import { resultFor } from "./results.ts";
import { backgroundCheck } from "./start.ts";
import { type BackgroundState, type Listener, listenerIn, readState, statePath } from "./state.ts";
import { needsTracing, traceUntilCut } from "./tracing.ts";
import { raiseAlert } from "./wake.ts";

const BEAT_MS = 1000;

export interface BackgroundProcess {
  readonly id: string;
  /** Opens the worktree with the config that is trusted now, and the lent sandbox. */
  readonly open: () => Repo;
  readonly signal: AbortSignal;
  /** For one check. */
  readonly limit: number;
  /** Ends the process at once. With the store deleted, to write a receipt would bring its folders back. */
  readonly quit: () => void;
}

/** One check, and the first of the sessions that wait for it. */
interface Job {
  readonly check: string;
  readonly listener: Listener;
  /** The state as it was when the job was taken. */
  readonly state: BackgroundState;
  /** Set if its tests are only to be traced, which nobody waits for. */
  readonly isTracing?: true;
}

export async function runInBackground(own: BackgroundProcess): Promise<void> {
  const { id, open, signal } = own;
  const { evidenceStore } = open();
  const touchState = () => orUndefined(() => utimesSync(statePath(evidenceStore), new Date(), new Date()));

  const tracings: Job[] = [];

  /** To find nothing is to end, in one step, so that no session joins a run that is over. */
  function takeJob(state: BackgroundState): Job | undefined {
    if (state.run?.id !== id) return undefined;

    const job = signal.aborted || mustGiveWay(evidenceStore, id) ? undefined : (nextJob(state) ?? tracings.shift());
    if (job) state.run = { ...state.run, check: job.check, since: Date.now(), isTracing: job.isTracing };
    else dropRun(state);
    return job;
  }

  lowerPriority();
  const beat = setInterval(touchState, BEAT_MS);
  try {
    for (let job = changeState(evidenceStore, takeJob); job; job = changeState(evidenceStore, takeJob)) {
      if (job.isTracing) await trace(own, job);
      else if (await work(own, job)) tracings.push({ ...job, isTracing: true });
    }
  } finally {
    clearInterval(beat);
  }
}

function nextJob(state: BackgroundState): Job | undefined {
  const waiting = state.sessions.filter(({ askedAt, checks }) => askedAt !== undefined && checks.length > 0);
  const [listener] = waiting.toSorted((a, b) => (a.askedAt ?? 0) - (b.askedAt ?? 0));
  const check = listener?.checks[0];
  return listener && check !== undefined ? { check, listener, state } : undefined;
}

/** The terms of a job that goes on while the run may, and `isNeeded` holds. */
function termsOf(own: BackgroundProcess, repo: Repo, isNeeded: (state: BackgroundState) => boolean): Terms {
  const { id, signal, limit, quit } = own;
  function isWanted(): boolean {
    const state = readState(repo.evidenceStore);
    if (!state) quit();
    return state?.run?.id === id && isNeeded(state) && !signal.aborted && !mustGiveWay(repo.evidenceStore, id);
  }
  return { id, limit, isWanted };
}

/** Resolves to whether the check's tests are then to be traced. */
async function work(own: BackgroundProcess, job: Job): Promise<boolean> {
  const repo = own.open();
  const { host, session, askedAt = 0 } = job.listener;
  const wantsIt = ({ checks, askedAt, hostProcess }: Listener) =>
    askedAt !== undefined && checks.includes(job.check) && isAlive(hostProcess) !== false;
  const terms = termsOf(own, repo, ({ sessions }) => sessions.some(wantsIt));

  const check = backgroundCheck(repo, job.check);
  const by = { kind: "background", host, session } as const;
  const sessions = job.state.sessions.filter(wantsIt);
  const ended = check ? await runUntilCut(repo, check, { ...terms, by, askedAt, sessions }) : {};
  if (ended.cut !== "unwanted") settle(repo, own.id, job, ended);
  return check !== undefined && ended.cut === undefined && needsTracing(repo, check);
}

/** It gives way to any check that a session asks for. */
async function trace(own: BackgroundProcess, job: Job): Promise<void> {
  const repo = own.open();
  const terms = termsOf(own, repo, (state) => !nextJob(state) && isAlive(job.listener.hostProcess) !== false);
  const check = backgroundCheck(repo, job.check);
  if (check && terms.isWanted()) await traceUntilCut(repo, check, terms);
}

/** Gives each session that waits for the check its result, or leaves the check for its next stop. */
function settle(repo: Repo, id: string, job: Job, { receipt, cut, before }: EndedCheck): void {
  // A file that is only suspected may be written by every run, so to try again would never give a result.
  const wasEdited = receipt !== undefined && receipt.disturbed.length > receipt.suspected.length;
  const isSpoilt = cut === "edited" || (cut === undefined && wasEdited);
  const waiting = readState(repo.evidenceStore)?.sessions.filter(({ checks }) => checks.includes(job.check)) ?? [];
  const results = waiting.map((name) => ({
    name,
    result: receipt && !isSpoilt ? resultFor(repo, receipt, name, before) : undefined,
  }));

  changeState(repo.evidenceStore, (state) => {
    for (const { name, result } of results) {
      const listener = listenerIn(state, name);
      // A session that asked while the check ran may have done so for newer files. The next round finds out.
      const hasAskedAnew = listener?.askedAt !== undefined && listener.askedAt !== listenerIn(job.state, name)?.askedAt;
      if (!listener || (hasAskedAnew && cut !== "too long")) continue;

      if (isSpoilt) {
        listener.askedAt = undefined;
      } else {
        listener.checks = listener.checks.filter((check) => check !== job.check);
        listener.results = listener.results.filter(({ check }) => check !== job.check).concat(result ?? []);
      }
    }
  });

  const told = results.flatMap(({ name, result }) => (result ? name : []));
  raiseAlert(repo, id, told);
}
