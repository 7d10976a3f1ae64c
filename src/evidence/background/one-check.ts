import { setTimeout as sleep } from "node:timers/promises";
import type { Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { lowerChildSessions } from "../../workspace/priority.ts";
import { endMarked } from "../../workspace/processes.ts";
import { isBuild } from "../checks/built.ts";
import { isAnyCheckRunning } from "../checks/lock.ts";
import type { Receipt, Runner } from "../checks/receipt.ts";
import { runCheck } from "../checks/run.ts";
import { judge } from "../checks/standing.ts";
import { tryDoubts } from "../findings/try.ts";
import { startFor } from "../stop/start.ts";
import type { SessionName } from "../stop/work.ts";
import { runOtherTests } from "./behind-build.ts";
import { BACKGROUND_VARIABLE } from "./control.ts";
import { editOfInputs } from "./watch.ts";
import { followWrites, type WriteFollower } from "./writes.ts";

const POLL_MS = 100;
const LOWER_MS = 500;

/** Why a check was ended early. */
type Cut = "edited" | "too long" | "unwanted";

export interface EndedCheck {
  readonly receipt?: Receipt;
  readonly cut?: Cut;
  /** The files as it found them. */
  readonly before?: Tree;
}

export interface Terms {
  /** The background run's. */
  readonly id: string;
  readonly limit: number;
  readonly isWanted: () => boolean;
}

interface Asked {
  readonly by: Runner;
  /** Another caller's run that has ended since then will do. */
  readonly askedAt: number;
  /** Those that wait for it. Each has a start of its own, with which a pass is compared. */
  readonly sessions: readonly SessionName[];
}

/** Runs a check once no other is running, whole unless it builds. */
export async function runUntilCut(repo: Repo, check: NamedCheck, terms: Terms & Asked): Promise<EndedCheck> {
  const ended = await untilCut(repo, check, terms, async (present, signal): Promise<EndedCheck> => {
    const { status, receipt } = judge(repo, present).standingOf(check);
    const onStart = () => void setImmediate(lowerChildSessions);
    const withTrials = async (passed: EndedCheck, files: Scan): Promise<EndedCheck> => {
      const lowering = setInterval(lowerChildSessions, LOWER_MS);
      try {
        for (const session of terms.sessions)
          await tryDoubts(repo, startFor(repo, undefined, session), files, [check], { signal });
      } finally {
        clearInterval(lowering);
      }
      return { ...passed, cut: signal.reason };
    };
    if (status === "passed") return withTrials({ receipt }, present);

    const running = { by: terms.by, signal, onStart };
    const ran = isBuild(repo, check)
      ? await runOtherTests(repo, check, running, present)
      : await runCheck(repo, check, terms.askedAt, running, present);
    const isCut = !ran || ran.receipt.outcome === "interrupted";
    const result = { receipt: ran?.receipt, cut: isCut ? signal.reason : undefined, before: present.tree };
    return ran?.receipt.outcome === "passed" ? withTrials(result, ran.after) : result;
  });
  if (typeof ended !== "string") return ended;
  return ended === "too long" ? {} : { cut: "unwanted" };
}

/**
 * Does some work on a check once no other is running, and leaves none of its processes. The signal's reason is a `Cut`.
 * If the work never began, that is the result.
 */
export async function untilCut<Result>(
  repo: Repo,
  check: NamedCheck,
  { id, limit, isWanted }: Terms,
  work: (present: Scan, signal: AbortSignal) => Promise<Result>,
): Promise<Result | Cut> {
  const ending = new AbortController();
  const { signal } = ending;
  const cut = (why: Cut) => ending.abort(why);
  const tooLong = setTimeout(() => cut("too long"), limit);
  const poll = setInterval(() => isWanted() || cut("unwanted"), POLL_MS);

  let writes: WriteFollower | undefined;
  try {
    while (!signal.aborted && isAnyCheckRunning(repo.evidenceStore)) await sleep(POLL_MS);
    if (signal.aborted) return signal.reason;

    const present = scan(repo);
    tooLong.refresh();
    writes = followWrites(repo, present, Date.now() + limit);
    editOfInputs(repo, check, present, signal, writes.follow).then(
      () => cut("edited"),
      () => undefined,
    );
    return await work(present, signal);
  } finally {
    clearTimeout(tooLong);
    clearInterval(poll);
    ending.abort();
    endMarked(BACKGROUND_VARIABLE, id);
    writes?.end();
  }
}
