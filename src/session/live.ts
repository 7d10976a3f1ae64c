/**
 * Takes a live event through its steps: open the repository, keep what a call could destroy (keeping/), gather what
 * needs no lock, record the event in the ledger under its lock (handle.ts, which gives the verdict), and then do what
 * follows from it.
 */
import { dirname, join } from "node:path";
import { loadWritten, type Source, type Validated } from "../config/cache.ts";
import { inForce, trustedConfigs, trustPath } from "../config/trust.ts";
import { type BackgroundState, readState } from "../evidence/background/state.ts";
import { keepBounded } from "../ledger/bounds.ts";
import { openLedger, type Place } from "../ledger/ledger.ts";
import { EvidenceStore } from "../store/evidence-store.ts";
import { logFault, markGap, takeGap, userStateFolder } from "../store/faults.ts";
import { discardLedger, isLedgerDamage, openLedgerDatabase, waitNoLaterThan } from "../store/ledger-database.ts";
import { troubleOf } from "../store/trouble.ts";
import { orUndefined } from "../text/errors.ts";
import type { Repo } from "../tree/repo.ts";
import { openWorkspace, type Workspace } from "../tree/workspace.ts";
import { statOf } from "../workspace/files.ts";
import { OutOfTime } from "../workspace/process.ts";
import { findWorktree, mainCheckout, storeFolder, type Worktree, worktreeAt } from "../workspace/repository.ts";
import { giveWay, withLateResults } from "./background.ts";
import { followClock } from "./clock.ts";
import { type Answer, type Event, SILENCE } from "./event.ts";
import { noteOnFacts } from "./fact-notes.ts";
import { type CheckNotes, handle } from "./handle.ts";
import { answerInRemains, guardWork, type WorkGuard } from "./keeping/guard.ts";
import type { KeptEvent } from "./keeping/kept.ts";
import { joined } from "./keeping/kept.ts";
import { type Guarded, noteForChecks, notesFor } from "./notes.ts";
import { takeNotices } from "./notices.ts";
import { findOutage, OUTAGE, type OutageSigns, tellOutage } from "./outage.ts";
import { reopenRequest } from "./prompts.ts";
import { answerStop, faultNotice, type StopRuntime } from "./stop.ts";
import { tidyStore } from "./upkeep.ts";

export interface Runtime extends OutageSigns {
  /** What is running, for the log of faults. */
  readonly source: string;
  readonly home: string;
  /** The folder in which the session was started, if the host says. */
  readonly project?: string;
  /** When the process began to deal with this event. */
  readonly startedAt: number;
  readonly validateConfig: (sources: Source[]) => Validated;
}

/** The ledger's part of a tool hook must be over within 2 s, start and exit included, unless work is at stake. */
const TOOL_BUDGET_MS = 1500;
const PATIENT_BUDGET_MS = 10_000;
const TURN_BUDGET_MS = 8000;

/** Where a live event is answered, and how its faults are kept. */
interface Live {
  readonly event: Event;
  readonly runtime: Runtime;
  /** The worktree whose store the session uses. */
  readonly worktree: Worktree;
  readonly log: (error: unknown) => void;
  readonly guarded: Guarded;
  /** The state of the background run when the event came, if there was any. */
  readonly background?: BackgroundState;
}

/**
 * Answers an event from the real repository and store. Never throws: a fault is logged, and the call is allowed. Only
 * a stop can give a promise.
 */
export function answerLive(event: Event, runtime: Runtime): Answer | Promise<Answer> {
  const worktree = chooseWorktree(event.cwd, runtime.project);
  const log = (error: unknown) => logFault(faultFolders(worktree, runtime.home), runtime.source, event.cwd, error);
  if (!worktree) {
    log(new Error(`${event.cwd} is not in a git repository.`));
    return guardedBy(log)(() => answerInRemains(event, runtime, log)) ?? SILENCE;
  }

  let live: Live = { event, runtime, worktree, log, guarded: guardedBy(log) };
  let repo: Repo | undefined;
  let guard: WorkGuard | undefined;
  try {
    let workspace = openWorkspace(worktree, runtime.home, deadlineFor(event, runtime));
    repo = repoOfEvent(live, workspace);

    const background = readState(repo.evidenceStore);
    if (background) {
      live = afterGivingWay(live, repo, workspace, background);
      workspace = openWorkspace(worktree, runtime.home, deadlineFor(event, live.runtime));
      repo = { ...repo, deadline: deadlineFor(event, live.runtime) };
    }

    // Git's settings are kept only where there is a ledger, and the first look asks for them.
    if (event.kind === "start") orUndefined(() => openLedgerDatabase(storeFolder(worktree)));
    guard = guardWork(event, live.runtime, repo, workspace, log);
    return answerIn(live, repo, workspace, guard);
  } catch (error) {
    noteFailure(live, error);
    // Until the config has been read, it may have checks.
    const mayHaveChecks = repo?.config.checks.length !== 0;
    const answer = event.kind === "stop" && mayHaveChecks ? { ...SILENCE, tell: faultNotice(error) } : SILENCE;
    return guard?.finish(answer, undefined) ?? answer;
  }
}

/** The event's own time begins when the background run has gone. */
function afterGivingWay(live: Live, repo: Repo, workspace: Workspace, background: BackgroundState): Live {
  const { event, runtime, guarded } = live;
  const before = Date.now();
  guarded(() => giveWay(repo, workspace, event, background));
  return { ...live, background, runtime: { ...runtime, startedAt: runtime.startedAt + Date.now() - before } };
}

function answerIn(live: Live, opened: Repo, first: Workspace, guard: WorkGuard): Answer | Promise<Answer> {
  const { event, runtime, worktree, guarded } = live;
  // The ledger has its own time, whatever the look has taken.
  const startedAt = runtime.startedAt + guard.spent;
  const repo = { ...opened, deadline: opened.deadline + guard.spent };
  const workspace = guard.spent > 0 ? openWorkspace(worktree, runtime.home, repo.deadline) : first;
  const hasChecks = repo.config.checks.length > 0;
  const startsSession = event.kind === "start" && event.reason !== "compact";

  // These ask git and look at the files before the lock is taken, so that other agents do not wait for them.
  if (startsSession) workspace.git(repo.worktree.root).survey();
  const twoThirdsOfTheTime = (startedAt + repo.deadline * 2) / 3;
  const notes = hasChecks ? notesFor({ ...repo, deadline: twoThirdsOfTheTime }, event, guarded) : undefined;

  const { handled, outage, place } = recordPatiently(live, repo, workspace, { notes, kept: guard.kept });
  guard.follow(handled, outage.found);

  if (startsSession) guarded(() => tidyStore(worktree, runtime.home));
  const onChecks = hasChecks ? noteForChecks(repo, event, handled, guarded) : undefined;

  if (event.kind === "stop" && handled.turn?.kind === "stops") {
    const withLedger = ledgerLater(live, place);
    const stopRuntime = { startedAt: runtime.startedAt, withLedger, keepAround: guard.keepAround, log: live.log };
    const answer = answerStop(repo, event, handled.turn.writes, stopRuntime);
    const finish = (given: Answer) => {
      // The run may have ended while the stop waited.
      const late = { ...repo, deadline: Date.now() + TURN_BUDGET_MS };
      const settled = guarded(() => withLateResults(late, event, readState(repo.evidenceStore), given)) ?? given;
      if (settled.sendBack) withLedger(reopenRequest);
      return guard.finish(outage.due ? tellOutage(settled, withLedger) : settled, handled);
    };
    return answer instanceof Promise ? answer.then(finish) : finish(answer);
  }

  const onFacts = guarded(() => noteOnFacts(repo, event, handled, notes));
  const note = [takeNotices(event), handled.answer.note, onFacts, onChecks?.note].filter(Boolean).join("\n");
  const answer = { ...handled.answer, note: note || undefined, tell: joined(handled.answer, onChecks).tell };
  return guard.finish(guarded(() => withLateResults(repo, event, live.background, answer)) ?? answer, handled);
}

/** What was gathered for an event before the ledger was locked. */
interface Gathered {
  readonly notes: CheckNotes | undefined;
  readonly kept: KeptEvent;
}

/** When many sessions share the ledger, a verdict on a call that may destroy work is worth a longer wait. */
function recordPatiently(live: Live, repo: Repo, first: Workspace, gathered: Gathered) {
  const { runtime, worktree } = live;
  const lastDeadline = runtime.startedAt + PATIENT_BUDGET_MS;
  let { deadline } = repo;
  let workspace = first;

  for (;;) {
    try {
      const database = openLedgerDatabase(storeFolder(worktree));
      const work = gathered.kept.work && { ...gathered.kept.work, deadline };
      const place = { database, workspace, root: repo.worktree.root, kept: work };
      return { ...recordEvent(live, { ...repo, deadline }, place, gathered), place };
    } catch (error) {
      const isBusy = error instanceof OutOfTime || troubleOf(error)?.trouble === "locked";
      if (!isBusy || Date.now() >= lastDeadline || !orUndefined(() => gathered.kept.isAtStake?.())) throw error;

      deadline = lastDeadline;
      workspace = openWorkspace(worktree, runtime.home, deadline);
    }
  }
}

/** Takes the event into the ledger, in one transaction. */
function recordEvent(live: Live, repo: Repo, unlocked: Omit<Place, "now">, { notes, kept }: Gathered) {
  const { event, runtime, worktree, log } = live;
  const { handled, outage, setBack } = underLock(unlocked, repo.deadline, (place) => {
    const outage = findOutage(place, event, runtime);
    const ledger = openLedger(place, event);
    const setBack = followClock(ledger);
    // After a gap, the ledger may have missed calls.
    const gap = takeGap(faultFolders(worktree, runtime.home), sessionOf(event)) || outage.gap || setBack !== undefined;

    ledger.session.untrimmed = (ledger.session.untrimmed ?? 0) + 1;
    const handled = handle(ledger, repo.config.policy, event, { gap, notes, hazards: kept.hazards });
    keepBounded(place.database, ledger.session, place.now, isOfTurn(event) || event.kind === "end");
    return { handled, outage, setBack };
  });

  if (setBack) log(setBack);
  if (outage.found) log(OUTAGE);
  return { handled, outage };
}

function underLock<Result>(place: Omit<Place, "now">, deadline: number, work: (place: Place) => Result): Result {
  const { database } = place;
  waitNoLaterThan(database, deadline);
  return database.transaction(() => {
    const result = work({ ...place, now: Date.now() });
    // The commit may have to wait for readers, in the time that is left.
    waitNoLaterThan(database, deadline);
    return result;
  });
}

/** A stop comes back to the ledger after its checks have run, each time with a new budget and a new view of the files. */
function ledgerLater(
  { event, runtime, worktree, guarded }: Live,
  place: Omit<Place, "now">,
): StopRuntime["withLedger"] {
  return (work) => {
    const deadline = Date.now() + TOOL_BUDGET_MS;
    const workspace = openWorkspace(worktree, runtime.home, deadline);
    guarded(() => underLock({ ...place, workspace }, deadline, (locked) => work(openLedger(locked, event))));
  };
}

function noteFailure({ event, runtime, worktree, log, guarded }: Live, error: unknown): void {
  log(error);
  markGap(faultFolders(worktree, runtime.home), sessionOf(event));
  if (isLedgerDamage(error, storeFolder(worktree))) guarded(() => discardLedger(storeFolder(worktree)));
}

function guardedBy(log: Live["log"]): Guarded {
  return (step) => {
    try {
      return step();
    } catch (error) {
      log(error);
      return undefined;
    }
  };
}

/** The event may come from another worktree of the session's repository. */
function repoOfEvent({ event, runtime, worktree, log }: Live, workspace: Workspace): Repo {
  const root = workspace.rootOf(workspace.locate(event.cwd) ?? worktree.root) ?? worktree.root;
  const own = root === worktree.root ? worktree : (worktreeAt(root) ?? worktree);
  return openRepo(own, runtime, deadlineFor(event, runtime), log);
}

function deadlineFor(event: Event, { startedAt }: Runtime): number {
  return startedAt + (isOfTurn(event) ? TURN_BUDGET_MS : TOOL_BUDGET_MS);
}

/** Whether it begins or ends a turn. Those come seldom, and may take longer than a tool call's. */
function isOfTurn({ kind }: Event): boolean {
  return kind === "start" || kind === "prompt" || kind === "stop";
}

function sessionOf({ host, session }: Event): string {
  return `${host} ${session}`;
}

/** `onProblem` hears of a mistake in the config once, when it is first seen. */
export function openRepo(
  worktree: Worktree,
  { home, validateConfig }: Pick<Runtime, "home" | "validateConfig">,
  deadline: number,
  onProblem?: (problem: string) => void,
): Repo {
  const written = loadWritten([worktree.root, mainCheckout(worktree)], storeFolder(worktree), validateConfig);
  if (written.problem && written.changed) onProblem?.(written.problem);

  const config = inForce(written, trustedConfigs(trustPath(worktree.commonDir, home)));
  return { worktree, config, home, deadline, validateConfig, evidenceStore: new EvidenceStore(worktree) };
}

/** A session keeps one store, even when its shell wanders into a submodule or out of the repository. */
export function chooseWorktree(cwd: string, project: string | undefined): Worktree | undefined {
  const started = project === undefined ? undefined : findWorktree(project);
  return started && statOf(storeFolder(started)) ? started : withStore(findWorktree(cwd));
}

/** A submodule that has no store of its own is part of the worktree around it, if that has one. */
function withStore(worktree: Worktree | undefined): Worktree | undefined {
  if (!worktree?.commonDir.includes("/modules/") || statOf(join(storeFolder(worktree), "ledger.db"))) return worktree;

  const around = withStore(findWorktree(dirname(worktree.root)));
  return around && statOf(storeFolder(around)) ? around : worktree;
}

export function faultFolders(worktree: Worktree | undefined, home: string): string[] {
  return [...(worktree ? [storeFolder(worktree)] : []), userStateFolder(home)];
}
