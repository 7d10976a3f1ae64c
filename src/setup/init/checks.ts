import { checksData, describeChecks, NOT_FROM_AN_AGENT, trustConfig } from "../../cli/setup/trust.ts";
import type { Report } from "../../cli/terminal/report.ts";
import type { CheckEntry } from "../../config/schema.ts";
import { checksText } from "../../config/template.ts";
import { filesOnDisk } from "../../evidence/files.ts";
import { uncoveredByChecks } from "../../evidence/project/ci.ts";
import { proposeChecks } from "../../evidence/project/propose.ts";
import { plain } from "../../text/plain.ts";
import type { Worktree } from "../../workspace/repository.ts";

const MAX_UNCOVERED = 15;

export function proposalFor(root: string): Record<string, CheckEntry> {
  const proposals = proposeChecks(filesOnDisk(root));
  return Object.fromEntries(
    proposals.map(({ name, run, cwd, also }) => [
      name,
      { run, cwd: cwd || undefined, also: also?.length ? [...also] : undefined },
    ]),
  );
}

/** Trusts the config that is there after `init`, and says what it will run and what it leaves out. */
export function settleChecks(worktree: Worktree): Report {
  const outcome = trustConfig(worktree);
  if ("problem" in outcome)
    return { data: { checks: [], trusted: false, uncovered: [] }, lines: [], problem: outcome.problem };

  const { config, trusted } = outcome;
  const commands = config.checks.flatMap(({ run, also, cwd }) => [run, ...also].map((each) => ({ run: each, cwd })));
  const uncovered = uncoveredByChecks(filesOnDisk(worktree.root), commands);
  const proposal = config.checks.length === 0 ? proposalFor(worktree.root) : {};
  const proposed = Object.keys(proposal).length > 0;

  const lines = [
    ...(config.checks.length > 0
      ? ["Checks, which run when an agent has changed their inputs and stops:", ...describeChecks(config)]
      : []),
    ...(config.checks.length === 0
      ? [`It names no checks. ${proposed ? "These would suit; add them" : "Add some"}, then run \`holdstrue trust\`.`]
      : []),
    ...(proposed
      ? checksText(proposal)
          .trimEnd()
          .split("\n")
          .map((line) => `  ${line}`)
      : []),
    ...(uncovered.length > 0 ? ["CI also runs these, which no check covers:"] : []),
    ...uncovered.slice(0, MAX_UNCOVERED).map(({ file, command }) => `  ${plain(command)}  (${file})`),
    ...(uncovered.length > MAX_UNCOVERED ? [`  and ${uncovered.length - MAX_UNCOVERED} more, which --json lists`] : []),
    ...(trusted ? [] : [`${NOT_FROM_AN_AGENT} No check that is new or changed runs until then.`]),
  ];
  return { data: { checks: checksData(config), trusted, uncovered }, lines };
}
