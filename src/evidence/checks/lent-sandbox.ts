/** Checks in the sandbox that a host lends. The agent can ask a person for more access than that, and we cannot. */
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import { obstacleIn } from "./diagnosis.ts";
import type { Receipt } from "./receipt.ts";
import type { Judge } from "./standing.ts";

/** The config's own sandbox comes first. */
export function inLentSandbox(repo: Repo, sandbox: string | undefined): Repo {
  if (!sandbox || repo.config.sandbox !== undefined) return repo;
  return { ...repo, config: { ...repo.config, sandbox }, isSandboxLent: true };
}

/**
 * Whether a check is the agent's to run: in the sandbox that its session lent, it was blocked, or failed on files on
 * which it has passed outside. Another session may have another policy, and so tries for itself.
 */
export function needsMoreAccess(judged: Judge, check: NamedCheck, session: string | undefined): boolean {
  const showsIt = (run: Receipt) => {
    if (run.outcome === "blocked") return !run.part || obstacleIn(run.exitCode, run.excerpt, run.tests) !== undefined;
    if (run.outcome !== "failed" && run.outcome !== "timeout") return false;

    const latest = judged.receiptOn(check, run.tree);
    return latest?.outcome === "passed" && !latest.inLentSandbox;
  };
  return [...judged.receiptsOf(check), ...judged.partsOf(check)].some(
    (run) => run.inLentSandbox && run.by.session === session && showsIt(run),
  );
}
