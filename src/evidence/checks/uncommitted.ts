/** A receipt is of the worktree, and a push or a pull request is of the commits. */
import type { Difference } from "../../basis/tree.ts";
import { changesSince } from "../../tree/changes.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { filesBehind } from "../project/behind.ts";
import { isProse } from "../project/prose.ts";
import { headOf } from "../stop/start.ts";
import { ignoredImports } from "../used/ignored-imports.ts";
import { leftovers } from "./outputs.ts";
import type { Standing } from "./standing.ts";

/** The files that differ from HEAD, and that one of these passes rests on. */
export function uncommittedBehind(repo: Repo, present: Scan, standings: readonly Standing[]): string[] {
  const covering = standings.flatMap(({ check, status, receipt }) =>
    status === "passed" && receipt ? coveredBy(coverageOf(check, receipt.behind)) : [],
  );
  if (covering.length === 0) return [];

  const isLeftover = leftovers(repo, present);
  const files = filesOnDisk(repo.worktree.root);
  const behind = standings.flatMap(({ check }) => filesBehind(check, files));
  const mayMatter = (change: Difference) => behind.includes(change[0]) || !(isProse(change[0]) || isSetUp(change));
  const changed = changesSince(repo, headOf(repo), present)
    .filter((change) => !isLeftover(change) && mayMatter(change))
    .map(([path]) => path);
  return [...changed, ...ignoredImports(repo, present)].filter((path) => covering.some((covers) => covers(path)));
}

/** A new file in a folder such as `.vscode/` is one person's set-up of a tool. */
function isSetUp([path, before]: Difference): boolean {
  return before === "" && /^\.[^/]+\//.test(path);
}
