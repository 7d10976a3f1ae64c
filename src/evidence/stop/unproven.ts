/** The checks that a session's earlier work still waits for. While there is one, no stop says "Verified". */
import type { Repo } from "../../tree/repo.ts";
import type { Receipt } from "../checks/receipt.ts";
import type { Judge } from "../checks/standing.ts";
import { type SessionName, type SessionWork, updateWork } from "./work.ts";

/** `own` names the checks that the session's work has touched. */
export function noteUnproven(
  { evidenceStore, config }: Repo,
  name: SessionName,
  judged: Judge,
  own: readonly string[],
): void {
  const checks = config.checks
    .filter(
      (check) => check.when === "stop" && own.includes(check.name) && judged.standingOf(check).status !== "passed",
    )
    .map((check) => check.name);
  updateWork(evidenceStore, name, { unproven: { at: Date.now(), checks } });
}

/** A check that has passed since is left out, though someone else may have made it stale again. */
export function unprovenIn({ config }: Repo, judged: Judge, { unproven }: SessionWork): string[] {
  if (!unproven) return [];

  const isProof = ({ outcome, disturbed, startedAt, duration }: Receipt) =>
    outcome === "passed" && disturbed.length === 0 && startedAt + duration >= unproven.at;
  return config.checks
    .filter((check) => unproven.checks.includes(check.name) && !judged.receiptsOf(check).some(isProof))
    .map(({ name }) => name);
}
