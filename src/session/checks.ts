/** All that a hook does about checks. It is a bundle of its own, loaded only for an event that needs it. */
import { findingsFor } from "../evidence/findings.ts";
import { idOf } from "../evidence/listings.ts";
import { beginOwnRun } from "../evidence/own-runs.ts";
import type { Recognised } from "../evidence/recognise.ts";
import { scan } from "../evidence/scan.ts";
import type { Site } from "../evidence/site.ts";
import { judge } from "../evidence/standing.ts";
import { startFor } from "../evidence/start.ts";
import { guardStop, type Stopping } from "../evidence/stop.ts";
import * as text from "../evidence/text.ts";
import type { SessionName } from "../evidence/work.ts";
import type { Unproven } from "../ledger/govern.ts";
import { shellQuote } from "../shell/quote.ts";
import { findProgram } from "../workspace/programs.ts";
import { realPath } from "../workspace/repository.ts";

export { endOwnRun } from "../evidence/own-runs.ts";
export { beginTurn } from "../evidence/turn.ts";

/** Before a shell command: notes the files if it can prove a check, and says what is not proven if it pushes. */
export function beforeCommand(site: Site, pending: string, command: string, found: Recognised): Unproven | undefined {
  const { matches, alone, pushedWithout } = found;
  const present = scan(site);
  if (matches.length > 0) beginOwnRun(site, pending, command, { matches, alone }, present);

  const unproven = site.config.checks
    .filter(({ name }) => pushedWithout.includes(name))
    .map(judge(site, present).standingOf)
    .filter(({ status }) => /stale|missing|failed/.test(status));
  if (unproven.length === 0) return undefined;
  return {
    tree: idOf(present.tree),
    checks: text.statusList(unproven),
    note: text.pushNote(unproven, programIn(site)),
  };
}

export function statusList(site: Site, session: SessionName | undefined): string {
  const present = scan(site);
  const judged = judge(site, present);
  const findingsOf = findingsFor(site, present, judged, startFor(site, undefined, session));
  return text.statusList(site.config.checks.map(judged.standingOf), findingsOf);
}

export function introduction(site: Site): string {
  const checks = site.config.checks.filter(({ doubt }) => !doubt);
  return checks.length > 0 ? text.introduction(checks, programIn(site)) : "";
}

export function lookAtStop(site: Site, stopping: Omit<Stopping, "program">): ReturnType<typeof guardStop> {
  return guardStop(site, { ...stopping, program: programIn(site) });
}

/** How an agent's shell can start this copy of holdstrue. */
function programIn({ worktree }: Site): string {
  const real = realPath(`${__dirname}/holdstrue.cjs`);
  if (real.startsWith(`${worktree.root}/node_modules/`)) return "npx holdstrue";
  return findProgram("holdstrue") ? "holdstrue" : `node ${shellQuote(real)}`;
}
