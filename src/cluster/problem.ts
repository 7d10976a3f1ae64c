/** A worker's refusals. They travel as a code, and become words again for the person who waits. */

import { writtenKey } from "../config/keys.ts";
import { messageOf } from "../text/errors.ts";
import type { WorkerProblem } from "./protocol.ts";

/** A job that throws this is not tried again, since that is of no use until a person has acted. */
export class WorkerProblemError extends Error {
  readonly problem: WorkerProblem;

  constructor(problem: WorkerProblem, message: string) {
    super(message);
    this.problem = problem;
  }
}

/** Whatever `work` throws is a refusal for this reason. */
export function orRefuse<Result>(reason: WorkerProblem["reason"], work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new WorkerProblemError({ reason }, messageOf(error));
  }
}

export function describeProblem(id: string, { reason, worker, device = "" }: WorkerProblem): string {
  const who = worker === undefined ? "A worker" : `The worker ${worker}`;
  const texts: Readonly<Record<WorkerProblem["reason"], string>> = {
    key: `${who} does not trust a key that signed ${id}. If it is one of yours, run \`holdstrue key trust ${writtenKey(device)}\` there.`,
    config: `${who} has no trusted config or workflow for ${id}. Update its clone, and run \`holdstrue trust\` there.`,
    check: `${who} has not trusted a check that ${id} pinned. Update its clone and run \`holdstrue trust\` there, or use --repin.`,
    agent: `${who} lacks the agent for ${id}. Install it or add it to the config there, or choose another with --agent.`,
    consent: `${who} would run the checks of ${id} outside the agent's sandbox. Start it with --unsandboxed-checks to allow that.`,
    missing: `${who} does not find ${id} on its remote. Give both sides the same --remote.`,
    fork: `${who} has events of ${id} in its clone that do not fit the remote's. Run \`holdstrue sync\` there.`,
    unreadable: `${who} cannot read the log of ${id}. Its output says why.`,
    fault: `The workers keep failing at ${id}. Their output says why.`,
  };
  return texts[reason];
}
