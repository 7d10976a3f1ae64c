/** Holds the trials that a piece of work calls for. */
import type { Check } from "../../config/config.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { withCopy } from "../checks/in-copy.ts";
import type { Execution } from "../checks/run.ts";
import { judge } from "../checks/standing.ts";
import { headOf, type Start } from "../stop/start.ts";
import { openDoubts } from "./findings.ts";
import { pastOf } from "./past.ts";
import type { Doubt } from "./trials/doubt.ts";
import { type DoubtNote, noteOf, settle } from "./trials/trials.ts";
import { examineWork, testersOf } from "./work.ts";

export interface Trying extends Partial<Pick<Execution, "signal">> {
  /** When the caller stops waiting. What is known to take longer is not begun. */
  readonly until?: number;
  readonly onTrial?: (check: Check, kind: Doubt["kind"]) => void;
}

/** Only for those of the checks that have a verdict on the present files. */
export async function tryDoubts(
  repo: Repo,
  start: Start,
  present: Scan,
  checks: readonly NamedCheck[],
  trying: Trying,
) {
  const { until, onTrial } = trying;
  const judged = judge(repo, present);
  const ended = checks.map(judged.standingOf).filter(({ status }) => status === "passed" || status === "failed");
  const fits = ({ check, isWhole }: DoubtNote) => {
    const receipt = ended.find((each) => each.check.name === check)?.receipt;
    return until === undefined || Date.now() + (isWhole ? (receipt?.duration ?? 0) : 0) < until;
  };
  const open = () =>
    openDoubts(
      repo,
      present,
      judged,
      start,
      ended.map(({ check }) => check),
    ).filter(fits);
  if (open().length === 0) return;

  const limit = until === undefined ? [] : [AbortSignal.timeout(Math.max(0, Math.ceil(until - Date.now())))];
  const signal = AbortSignal.any([...(trying.signal ? [trying.signal] : []), ...limit]);
  await withCopy(repo, signal, async (run) => {
    // Whoever had the copy before may have settled some.
    const keys = open().map(({ key }) => key);
    const { doubts } = examineWork(repo, present, pastOf(repo, start, present), testersOf(repo, judged, start));
    const now = { present, earlier: [], commit: headOf(repo), keepsBuild: true, until };

    for (const doubt of doubts.filter((each) => keys.includes(noteOf(each).key))) {
      if (signal.aborted) return;

      onTrial?.(doubt.check, doubt.kind);
      await settle(repo, doubt, now, run, { signal });
    }
  });
}
