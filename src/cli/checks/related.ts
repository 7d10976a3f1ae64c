/** `check --related`: the tests near the work, which can show a failure and never prove a check. */
import { CONFIG_FILE } from "../../config/config.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { CheckRunOptions } from "../../evidence/checks/run.ts";
import { judge } from "../../evidence/checks/standing.ts";
import { suitesOf } from "../../evidence/related/suite.ts";
import { runRelatedToWork } from "../../evidence/stop/related-work.ts";
import type { Start } from "../../evidence/stop/start.ts";
import { listOf } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { scan } from "../../tree/scan.ts";

/** Those of the checks that can run some of their tests. Throws if none can, or one that was named cannot. */
export function withSuites(repo: Repo, checks: readonly NamedCheck[], areNamed: boolean): NamedCheck[] {
  const able = checks.filter((check) => check.doubt || suitesOf(repo, check).length > 0);
  if (able.length > 0 && (!areNamed || able.length === checks.length)) return able;

  const names = listOf(checks.flatMap((check) => (able.includes(check) ? [] : check.name)));
  throw new Error(
    `No test runner is known behind ${names}. In ${CONFIG_FILE}, give a check a "related" command, such as "go test ./..." or "rspec {files}".`,
  );
}

/** Ends at the first failure. Returns the names of the checks of which some tests ran. */
export async function runRelatedOf(
  repo: Repo,
  checks: readonly NamedCheck[],
  start: Start,
  running: CheckRunOptions,
): Promise<Set<string>> {
  const ran = new Set<string>();
  let present = scan(repo);
  for (const check of checks) {
    if (/passed|unknown/.test(judge(repo, present).standingOf(check).status)) continue;

    const result = await runRelatedToWork(repo, check, { start, present }, running);
    present = result?.after ?? present;
    if (result) ran.add(check.name);
    if (result?.failure) break;
  }
  return ran;
}
