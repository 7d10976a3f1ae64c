import { setTimeout as sleep } from "node:timers/promises";
import type { Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import { scan } from "../../tree/scan.ts";
import { lowerChildSessions } from "../../workspace/priority.ts";
import { endMarked } from "../../workspace/processes.ts";
import { isBuild } from "../checks/built.ts";
import { isAnyCheckRunning } from "../checks/lock.ts";
import type { Receipt, Runner } from "../checks/receipt.ts";
import { runCheck } from "../checks/run.ts";
import { judge } from "../checks/standing.ts";
import { runOtherTests } from "./behind-build.ts";
import { BACKGROUND_VARIABLE } from "./control.ts";
import { editOfInputs } from "./watch.ts";
import { followWrites, type WriteFollower } from "./writes.ts";

const POLL_MS = 100;

/** Why a check was ended early. */
type Cut = "edited" | "too long" | "unwanted";

export interface EndedCheck {
  readonly receipt?: Receipt;
  readonly cut?: Cut;
  /** The files as it found them. */
  readonly before?: Tree;
}

interface Terms {
  /** The background run's. */
  readonly id: string;
  readonly by: Runner;
  /** Another caller's run that has ended since then will do. */
  readonly askedAt: number;
  readonly limit: number;
  readonly isWanted: () => boolean;
}

/** Runs a check once no other is running, whole unless it builds, and leaves none of its processes. */
export async function runUntilCut(repo: Repo, check: NamedCheck, terms: Terms): Promise<EndedCheck> {
  const { id, by, askedAt, limit, isWanted } = terms;
  const ending = new AbortController();
  const { signal } = ending;
  const cut = (why: Cut) => ending.abort(why);
  const tooLong = setTimeout(() => cut("too long"), limit);
  const poll = setInterval(() => isWanted() || cut("unwanted"), POLL_MS);

  let writes: WriteFollower | undefined;
  try {
    while (!signal.aborted && isAnyCheckRunning(repo.evidenceStore)) await sleep(POLL_MS);
    if (signal.aborted) return signal.reason === "too long" ? {} : { cut: "unwanted" };

    const present = scan(repo);
    const { status, receipt } = judge(repo, present).standingOf(check);
    if (status === "passed") return { receipt };

    tooLong.refresh();
    writes = followWrites(repo, present, Date.now() + limit);
    editOfInputs(repo, check, present, signal, writes.follow).then(
      () => cut("edited"),
      () => undefined,
    );

    const onStart = () => void setImmediate(lowerChildSessions);
    const running = { by, signal, onStart };
    const ran = isBuild(repo, check)
      ? await runOtherTests(repo, check, running, present)
      : await runCheck(repo, check, askedAt, running, present);
    const isCut = !ran || ran.receipt.outcome === "interrupted";
    return { receipt: ran?.receipt, cut: isCut ? signal.reason : undefined, before: present.tree };
  } finally {
    clearTimeout(tooLong);
    clearInterval(poll);
    ending.abort();
    endMarked(BACKGROUND_VARIABLE, id);
    writes?.end();
  }
}
