import { once } from "../basis/memo.ts";
import { inLentSandbox, needsMoreAccess } from "../evidence/checks/lent-sandbox.ts";
import { chooseChecks, runAll } from "../evidence/checks/run-all.ts";
import { judge } from "../evidence/checks/standing.ts";
import { findingsFor } from "../evidence/findings/findings.ts";
import { tryDoubts } from "../evidence/findings/try.ts";
import { startFor } from "../evidence/stop/start.ts";
import { checkReport } from "../evidence/text.ts";
import { sandboxOf } from "../hosts/mcp-client.ts";
import { latestScan, scan } from "../tree/scan.ts";
import type { ToolContext } from "./tools.ts";

export async function checkFor(
  { repo, actor, mayRun, signal }: ToolContext,
  names: readonly string[],
): Promise<string> {
  if (repo.config.problem) throw new Error(repo.config.problem);

  const { wanted } = chooseChecks(repo.config, names);
  const session = actor.kind === "agent" ? { host: actor.host, session: actor.session } : undefined;
  const lent = mayRun || repo.config.verify === "ask" ? undefined : sandboxOf(actor, repo.worktree);
  const before = once(() => judge(repo, latestScan(repo)));
  const ours = wanted.filter((check) => mayRun || (lent && !needsMoreAccess(before(), check, session?.session)));
  const by = { kind: "agent", ...session } as const;
  await runAll(inLentSandbox(repo, lent), ours, Date.now(), { by, signal });

  const start = startFor(repo, undefined, session);
  await tryDoubts(inLentSandbox(repo, lent), start, latestScan(repo), ours, { signal });

  const present = scan(repo);
  const judged = judge(repo, present);
  const findingsOf = findingsFor(repo, present, judged, start);
  return checkReport(
    wanted.map(judged.standingOf).map((standing) => ({ standing, findings: findingsOf(standing) })),
    ours,
  );
}
