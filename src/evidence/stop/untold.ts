/** An agent that stops on a question is not sent back, so it hears of its failures with the answer. */
import type { Repo } from "../../tree/repo.ts";
import { latestScan } from "../../tree/scan.ts";
import { judge } from "../checks/standing.ts";
import { type Look, untoldFailures } from "../text.ts";
import { type SessionName, updateWork, workOf } from "./work.ts";

export function noteUntold({ evidenceStore }: Repo, name: SessionName, failures: readonly Look[]): void {
  const untold = failures.map(({ standing, earlier }) => ({ check: standing.check.name, earlier }));
  if (untold.length > 0) updateWork(evidenceStore, name, { untold });
}

/** Only of the checks that still fail on the present files. */
export function takeUntold(repo: Repo, name: SessionName): string | undefined {
  const { untold } = workOf(repo.evidenceStore, name);
  if (!untold) return undefined;

  const judged = judge(repo, latestScan(repo));
  const failures = untold.flatMap(({ check, earlier }) => {
    const standing = repo.config.checks.filter((each) => each.name === check).map(judged.standingOf)[0];
    return standing?.status === "failed" ? { standing, earlier, findings: [] } : [];
  });
  updateWork(repo.evidenceStore, name, { untold: undefined });
  return failures.length > 0 ? untoldFailures(failures) : undefined;
}
