/** The background run itself: one process that runs what the sessions have asked for, a check at a time, and then ends. */
import { utimesSync, writeFileSync } from "node:fs";
import { setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { NamedCheck } from "../../config/trust.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { scan } from "../../tree/scan.ts";
import { readText } from "../../workspace/files.ts";
import { endMarked, isAlive } from "../../workspace/processes.ts";
import { isAnyCheckRunning } from "../checks/lock.ts";
import type { Receipt } from "../checks/receipt.ts";
import { runCheck } from "../checks/run.ts";
import { judge } from "../checks/standing.ts";
import { BACKGROUND_VARIABLE, changeState, dropRun, mustGiveWay } from "./control.ts";
import { resultFor } from "./results.ts";
import { backgroundCheck } from "./start.ts";
import { type BackgroundState, type LateResult, type Listener, listenerIn, readState, statePath } from "./state.ts";
import { forgetWakeCommands, raiseAlert } from "./wake.ts";
import { editOfInputs } from "./watch.ts";

/** A check that takes longer is left for the push. */
export const BACKGROUND_LIMIT_MS = 15 * 60 * 1000;

const LOWEST_PRIORITY = 19;
const POLL_MS = 100;
const BEAT_MS = 1000;

export interface BackgroundProcess {
  readonly id: string;
  /** Opens the worktree with the config that is trusted now, and the lent sandbox. */
  readonly open: () => Repo;
  readonly signal: AbortSignal;
  /** For one check. */
  readonly limit: number;
}

/** One check, and the first of the sessions that wait for it. */
interface Job {
  readonly name: string;
  readonly listener: Listener;
  readonly startedAt: number;
}

/** Why a check was ended early. */
type Cut = "edited" | "too long" | "unwanted";

export async function runInBackground(own: BackgroundProcess): Promise<void> {
  const { id, open, signal } = own;
  const { evidenceStore, home } = open();
  // On Linux the priority of its reads and writes follows from this.
  orUndefined(() => setPriority(LOWEST_PRIORITY));
  const beat = setInterval(
    () => orUndefined(() => utimesSync(statePath(evidenceStore), new Date(), new Date())),
    BEAT_MS,
  );

  const take = () =>
    changeState(evidenceStore, (state) => {
      if (state.run?.id !== id) return undefined;

      const job = signal.aborted || mustGiveWay(evidenceStore, id) ? undefined : nextJob(state);
      if (job) Object.assign(state.run, { check: job.name, since: job.startedAt });
      else dropRun(state);
      return job;
    });

  try {
    for (let job = take(); job; job = take()) await work(own, job);
  } finally {
    clearInterval(beat);
    forgetWakeCommands(home, id);
  }
}

function nextJob({ sessions }: BackgroundState): Job | undefined {
  const waiting = sessions.filter(({ askedAt, checks }) => askedAt !== undefined && checks.length > 0);
  const [listener] = waiting.toSorted((a, b) => (a.askedAt ?? 0) - (b.askedAt ?? 0));
  const name = listener?.checks[0];
  return listener && name !== undefined ? { name, listener, startedAt: Date.now() } : undefined;
}

async function work(own: BackgroundProcess, job: Job): Promise<void> {
  const repo = own.open();
  const { evidenceStore } = repo;
  const check = backgroundCheck(repo, job.name);
  const { receipt, cut } = check ? await runUntilCut(own, repo, check, job) : {};
  if (cut === "unwanted") return;

  const isSpoilt = cut === "edited" || (cut === undefined && Boolean(receipt?.disturbed.length));
  const waitsForIt = ({ checks }: Listener) => checks.includes(job.name);
  const asked = readState(evidenceStore)?.sessions.filter(waitsForIt) ?? [];
  const results = asked.map((each) =>
    check && receipt && !isSpoilt ? resultFor(repo, check, receipt, each) : undefined,
  );

  changeState(evidenceStore, (state) => {
    for (const [index, { askedAt = 0, ...name }] of asked.entries()) {
      const listener = listenerIn(state, name);
      // A session that asked while it ran may have done so for newer files. The next round finds out.
      if (!listener || ((listener.askedAt ?? askedAt) > job.startedAt && cut !== "too long")) continue;

      if (isSpoilt) listener.askedAt = undefined;
      else settle(listener, job.name, results[index]);
    }
  });
  raiseAlert(
    repo,
    own.id,
    asked.filter((_, index) => results[index]),
  );
}

function settle(listener: Listener, check: string, result: LateResult | undefined): void {
  listener.checks = listener.checks.filter((name) => name !== check);
  listener.results = listener.results.filter((each) => each.check !== check).concat(result ?? []);
}

async function runUntilCut(
  { id, signal: ofProcess, limit }: BackgroundProcess,
  repo: Repo,
  check: NamedCheck,
  { listener: { host, session, askedAt = 0 } }: Job,
): Promise<{ receipt?: Receipt; cut?: Cut }> {
  const { evidenceStore } = repo;
  const ending = new AbortController();
  const { signal } = ending;
  const cut = (why: Cut) => ending.abort(why);
  const tooLong = setTimeout(() => cut("too long"), limit);
  const poll = setInterval(() => {
    if (ofProcess.aborted || !isWanted(evidenceStore, id, check.name)) cut("unwanted");
  }, POLL_MS);

  try {
    while (!signal.aborted && isAnyCheckRunning(evidenceStore)) await sleep(POLL_MS);
    if (signal.aborted) return { cut: "unwanted" };

    const present = scan(repo);
    const { status, receipt } = judge(repo, present).standingOf(check);
    if (status === "passed") return { receipt };

    tooLong.refresh();
    editOfInputs(repo, check, present, signal).then(
      () => cut("edited"),
      () => undefined,
    );
    const by = { kind: "background", host, session } as const;
    const ran = await runCheck(
      repo,
      check,
      askedAt,
      { by, signal, onStart: () => setImmediate(lowerSessions) },
      present,
    );
    return { receipt: ran?.receipt, cut: !ran || ran.receipt.outcome === "interrupted" ? signal.reason : undefined };
  } finally {
    clearTimeout(tooLong);
    clearInterval(poll);
    ending.abort();
    endMarked(BACKGROUND_VARIABLE, id);
  }
}

/** With the store deleted there is no state, and so nobody who wants it. */
function isWanted(evidenceStore: EvidenceStore, id: string, check: string): boolean {
  const state = readState(evidenceStore);
  const wantsIt = ({ checks, askedAt, hostProcess }: Listener) =>
    askedAt !== undefined && checks.includes(check) && isAlive(hostProcess) !== false;
  return state?.run?.id === id && state.sessions.some(wantsIt) && !mustGiveWay(evidenceStore, id);
}

/** Linux may share the processors between terminal sessions first, whatever their processes' priority. A check has its own. */
function lowerSessions(): void {
  const children = orUndefined(() => readText(`/proc/self/task/${process.pid}/children`))?.match(/\d+/g) ?? [];
  for (const pid of children)
    orUndefined(() => writeFileSync(`/proc/${pid}/autogroup`, String(LOWEST_PRIORITY), { flag: "r+" }));
}
