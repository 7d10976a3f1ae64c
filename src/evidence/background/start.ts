import { randomUUID } from "node:crypto";
import { digest } from "../../basis/digest.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { thisProgram } from "../../program.ts";
import { logFault, userStateFolder } from "../../store/faults.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan } from "../../tree/scan.ts";
import { startDetached } from "../../workspace/process.ts";
import { nameOfProcess } from "../../workspace/processes.ts";
import { storeFolder } from "../../workspace/repository.ts";
import { isBuild } from "../checks/built.ts";
import { isOpen, type Judge, judge } from "../checks/standing.ts";
import { openDoubts } from "../findings/findings.ts";
import { runsAtStart } from "../stop/earlier.ts";
import { startFor } from "../stop/start.ts";
import { type SessionName, workOf } from "../stop/work.ts";
import { builtSuites } from "./behind-build.ts";
import { BACKGROUND_VARIABLE, changeState, liveRun, makeWay } from "./control.ts";
import { type BackgroundRun, type BackgroundState, type Listener, listenerIn, readState } from "./state.ts";
import { keepWakeCommand } from "./wake.ts";

/** The hidden command that is the background run. */
export const BACKGROUND_COMMAND = "run-in-background";

/** A check that takes longer is left for the push. */
export const BACKGROUND_LIMIT_MS = 15 * 60 * 1000;

export interface BackgroundRequest extends SessionName {
  /** The id of the process with whose death the session is over. Without one, nothing is started. */
  readonly hostProcess: number | undefined;
  /** In the order in which they are to run. What an earlier run has left for this session follows them. */
  readonly checks: readonly NamedCheck[];
  /** A command prefix that the host has lent. */
  readonly sandbox?: string;
  /** The tests whose failure is no news to the agent. */
  readonly known: readonly string[];
  /** When the person last spoke. Wakes are counted from then, and without it there are none. */
  readonly promptAt?: number;
  /** A program with its arguments that wakes the agent, on a host that needs one. */
  readonly wakeCommand?: readonly string[];
}

/** The check of that name, if the trusted config lets it run after a stop. Of a build, only the tests can. */
export function backgroundCheck(repo: Repo, name: string): NamedCheck | undefined {
  const { config } = repo;
  const check = config.checks.find((each) => each.name === name);
  if (!check || check.doubt || check.removed || check.when !== "stop") return undefined;
  if (config.background === false || config.verify === "ask" || config.stop === "off") return undefined;
  return !isBuild(repo, check) || builtSuites(repo, check, latestScan(repo)).length > 0 ? check : undefined;
}

/** Starts the worktree's background run, or joins it. Returns whether it now has work for this session. Never throws. */
export function startBackground(repo: Repo, request: BackgroundRequest): boolean {
  try {
    return startOrJoin(repo, request);
  } catch (error) {
    logFault([storeFolder(repo.worktree), userStateFolder(repo.home)], "the background run", repo.worktree.root, error);
    return false;
  }
}

function startOrJoin(repo: Repo, request: BackgroundRequest): boolean {
  const { evidenceStore } = repo;
  // The run keeps this sandbox even if the files go back to a trusted config that has none.
  const { hostProcess, sandbox = repo.config.sandbox ?? "" } = request;
  const before = listenerIn(readState(evidenceStore), request);
  if (hostProcess === undefined || (request.checks.length === 0 && !before)) return false;

  const present = latestScan(repo);
  const judged = judge(repo, present);
  const asked = request.checks.flatMap(({ name }) => backgroundCheck(repo, name) ?? []);
  const awaitsTrial = (check: NamedCheck) =>
    judged.standingOf(check).status === "passed" &&
    openDoubts(repo, present, judged, startFor(repo, undefined, request), [check]).length > 0;
  const left = (before?.checks ?? [])
    .flatMap((name) => backgroundCheck(repo, name) ?? [])
    .filter((check) => isOpen(judged.standingOf(check)) || awaitsTrial(check))
    // What the run gave way to may have removed what was built.
    .filter((check) => !isBuild(repo, check) || (before?.askedAt !== undefined && liveRun(evidenceStore)));
  const checks = [...new Set([...asked, ...left].map(({ name }) => name))];
  const earlier = [...asked, ...left].flatMap((check) => earlierRuns(repo, request, judged, check));

  // One process has one sandbox.
  if (checks.length > 0 && liveRun(evidenceStore)?.sandbox !== digest(sandbox)) makeWay(repo);

  return changeState(evidenceStore, (state) => {
    const listener = listenTo(state, request, hostProcess);
    listener.checks = checks;
    listener.idleAfter = request.promptAt;
    if (asked.length > 0) {
      listener.known = [...request.known];
      listener.earlier = earlier;
      listener.tree = present.tree;
    }
    if (checks[0] === undefined) return false;

    state.run ??= launch(repo, checks[0], sandbox);
    if (state.run && request.wakeCommand && repo.config.background === "wake")
      keepWakeCommand(repo.home, state.run.id, request, request.wakeCommand);
    if (state.run?.sandbox !== digest(sandbox)) listener.askedAt = undefined;
    else if (asked.length > 0 || listener.askedAt === undefined) listener.askedAt = Date.now();
    return listener.askedAt !== undefined;
  });
}

/** The session's entry, which is made if it has none. */
function listenTo(state: BackgroundState, { host, session }: SessionName, hostProcess: number): Listener {
  const before = listenerIn(state, { host, session });
  const empty = { host, session, checks: [], known: [], earlier: [], results: [] };
  const listener = { ...(before ?? empty), hostProcess: nameOfProcess(hostProcess) };
  state.sessions = [...state.sessions.filter((each) => each !== before), listener];
  return listener;
}

/** The ids of the runs in which a failure must have been, to be from before this work. */
function earlierRuns(repo: Repo, name: SessionName, judged: Judge, check: NamedCheck): string[] {
  const { turn, start } = workOf(repo.evidenceStore, name);
  if (!turn) return [];

  const starts = {
    session: name.session,
    turn: turn.tree,
    turnAt: turn.startedAt,
    work: () => start?.tree ?? turn.tree,
  };
  return runsAtStart(judged, check, starts).map(({ id }) => id);
}

/** The sandbox goes as an argument, which no agent can change. */
function launch({ worktree }: Repo, check: string, sandbox: string): BackgroundRun | undefined {
  const id = randomUUID();
  const [node, script] = thisProgram();
  const env = { ...process.env, [BACKGROUND_VARIABLE]: id };
  const pid = startDetached(node, [script, BACKGROUND_COMMAND, "--", sandbox], worktree.root, env);
  if (pid === undefined) return undefined;
  return { id, process: nameOfProcess(pid), sandbox: digest(sandbox), check, since: Date.now() };
}
