import { loadWritten, type Source, type Validated } from "../config/cache.ts";
import { inForce, trustedConfigs, trustPath } from "../config/trust.ts";
import { keepBounded } from "../ledger/bounds.ts";
import { type Ledger, openLedger, type Place } from "../ledger/ledger.ts";
import { EvidenceStore } from "../store/evidence-store.ts";
import { logFault, markGap, takeGap, userStateFolder } from "../store/faults.ts";
import { discardLedger, isLedgerDamage, openLedgerDatabase, waitNoLaterThan } from "../store/ledger-database.ts";
import type { Repo } from "../tree/repo.ts";
import { openWorkspace } from "../tree/workspace.ts";
import { statOf } from "../workspace/files.ts";
import { findWorktree, mainCheckout, storeFolder, type Worktree, worktreeAt } from "../workspace/repository.ts";
import { followClock } from "./clock.ts";
import { type Answer, type Event, SILENCE } from "./event.ts";
import { noteOnFacts } from "./fact-notes.ts";
import { handleIn } from "./handle.ts";
import { followUp, type Guarded, notesFor } from "./notes.ts";
import { takeNotices } from "./notices.ts";
import { findOutage, OUTAGE, tellOutage, type Witness } from "./outage.ts";
import { answerStop, faultNotice } from "./stop.ts";
import { keepUp } from "./upkeep.ts";

export interface Runtime extends Witness {
  /** What is running, for the log of faults. */
  readonly source: string;
  readonly home: string;
  /** The folder in which the session was started, if the host says. */
  readonly project?: string;
  /** When the process began to deal with this event. */
  readonly startedAt: number;
  readonly validateConfig: (sources: Source[]) => Validated;
}

/** A tool hook must be gone within 2 s, start and exit included. */
const TOOL_BUDGET_MS = 1500;
const TURN_BUDGET_MS = 8000;

/**
 * Answers an event from the real repository and store. Never throws: a fault is logged, and the call is allowed. Only
 * a stop can give a promise.
 */
export function answerLive(event: Event, runtime: Runtime): Answer | Promise<Answer> {
  const { source, home, startedAt } = runtime;
  const worktree = chooseWorktree(event.cwd, runtime.project);
  const folders = faultFolders(worktree, home);
  const session = `${event.host} ${event.session}`;
  const log = (error: unknown) => logFault(folders, source, event.cwd, error);
  const guarded: Guarded = (step) => {
    try {
      return step();
    } catch (error) {
      log(error);
      return undefined;
    }
  };
  // Until the config has been read, it may have some.
  let hasChecks = worktree !== undefined;

  try {
    if (!worktree) throw new Error(`${event.cwd} is not in a git repository.`);

    const deadline = startedAt + (/^(start|prompt|stop)$/.test(event.kind) ? TURN_BUDGET_MS : TOOL_BUDGET_MS);
    const workspace = openWorkspace(worktree, home, deadline);
    const root = workspace.rootOf(workspace.locate(event.cwd) ?? worktree.root) ?? worktree.root;
    const repo = openRepo(root === worktree.root ? worktree : (worktreeAt(root) ?? worktree), runtime, deadline, log);
    hasChecks = repo.config.checks.length > 0;

    const database = openLedgerDatabase(storeFolder(worktree));

    // These ask git and look at the files before the lock is taken, so that other agents do not wait for them.
    if (event.kind === "start" && event.reason !== "compact") workspace.git(root).survey();
    const notes = hasChecks
      ? notesFor({ ...repo, deadline: (startedAt + deadline * 2) / 3 }, event, guarded)
      : undefined;

    const locked = <Result>(until: number, work: (place: Place) => Result) => {
      waitNoLaterThan(database, until);
      return database.transaction(() => {
        const result = work({ database, workspace, now: Date.now(), root });
        waitNoLaterThan(database, until);
        return result;
      });
    };
    const { handled, outage, setBack } = locked(deadline, (place) => {
      const outage = findOutage(place, event, runtime);
      const ledger = openLedger(place, event);
      const setBack = followClock(ledger);
      const gap = takeGap(folders, session) || outage.gap || setBack !== undefined;
      ledger.session.untrimmed = (ledger.session.untrimmed ?? 0) + 1;
      const handled = handleIn(ledger, repo.config.policy, event, gap, notes);
      keepBounded(database, ledger.session, place.now, /^(start|prompt|stop|end)$/.test(event.kind));
      return { outage, setBack, handled };
    });
    if (setBack) log(setBack);
    if (outage.found) log(OUTAGE);

    if (event.kind === "start" && event.reason !== "compact") guarded(() => keepUp(worktree, home));

    if (hasChecks) followUp(repo, event, handled, guarded);
    if (event.kind !== "stop" || handled.turn?.kind !== "stops") {
      const { answer } = handled;
      const onFacts = guarded(() => noteOnFacts(repo, event, handled, notes));
      return { ...answer, note: [takeNotices(event), answer.note, onFacts].filter(Boolean).join("\n") || undefined };
    }

    const withLedger = (work: (ledger: Ledger) => void) => {
      const until = Date.now() + TOOL_BUDGET_MS;
      const fresh = openWorkspace(worktree, home, until);
      guarded(() => locked(until, (place) => work(openLedger({ ...place, workspace: fresh }, event))));
    };
    const answer = answerStop(repo, event, handled.turn.writes, { startedAt, withLedger, log });
    if (!outage.due) return answer;
    return Promise.resolve(answer).then((settled) => tellOutage(settled, withLedger));
  } catch (error) {
    log(error);
    if (worktree) markGap(folders, session);
    if (worktree && isLedgerDamage(error, storeFolder(worktree))) guarded(() => discardLedger(storeFolder(worktree)));
    return event.kind === "stop" && hasChecks ? { ...SILENCE, tell: faultNotice(error) } : SILENCE;
  }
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
  const home = project === undefined ? undefined : findWorktree(project);
  return home && statOf(storeFolder(home)) ? home : findWorktree(cwd);
}

export function faultFolders(worktree: Worktree | undefined, home: string): string[] {
  return [...(worktree ? [storeFolder(worktree)] : []), userStateFolder(home)];
}
