/** Runs the tests near all of a piece of work, for a caller who is not a stop. */
import { DEFAULT_BUDGET_MS } from "../../config/config.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { CheckRunOptions } from "../checks/run.ts";
import { judge } from "../checks/standing.ts";
import { pastOf } from "../findings/past.ts";
import { runRelated } from "../related/run.ts";
import { RELATED_MS } from "./allowance.ts";
import type { Start } from "./start.ts";

export interface RelatedWork {
  readonly start: Start;
  readonly present: Scan;
  /** The names of tests whose failure is not to end the run. By default, those that failed at the start. */
  readonly known?: readonly string[];
}

export function runRelatedToWork(
  repo: Repo,
  check: NamedCheck,
  { start, present, known }: RelatedWork,
  running: CheckRunOptions,
): ReturnType<typeof runRelated> {
  const { tree: before, changes } = pastOf(repo, start, present);
  const judged = judge(repo, present);
  const old = known ?? judged.receiptOn(check, before)?.tests?.failing ?? [];
  const budget = typeof repo.config.stop === "number" ? repo.config.stop : DEFAULT_BUDGET_MS;
  const now = Date.now();

  const change = {
    changed: changes.map(([path]) => path),
    before,
    present,
    known: [...old, ...judged.failingAlone(check)],
    soon: now + Math.min(RELATED_MS, budget),
    until: now + budget,
  };
  return runRelated(repo, check, change, running);
}
