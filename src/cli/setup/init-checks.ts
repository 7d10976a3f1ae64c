/** The part of `init`'s report that says what will run, and what is left out. */

import type { Config } from "../../config/config.ts";
import { checksText } from "../../config/template.ts";
import { proposalFor, uncoveredIn, withoutRelatedTests } from "../../setup/init/checks.ts";
import type { TrustOutcome } from "../../setup/trust.ts";
import { listOf, plain } from "../../text/plain.ts";
import type { Worktree } from "../../workspace/repository.ts";
import type { Report } from "../terminal/report.ts";
import {
  checksData,
  describeChecks,
  describeFilters,
  describeProbesAndAgents,
  describeSettings,
  NOT_FROM_AN_AGENT,
} from "./trust.ts";

const MAX_UNCOVERED = 15;
const IN_THE_BACKGROUND =
  "What does not fit a stop goes on in the background. To turn that off, set `background: false` in the config.";

export function reportTrust({ root }: Worktree, outcome: TrustOutcome | { problem: string }): Report {
  if ("problem" in outcome)
    return { data: { checks: [], trusted: false, uncovered: [], filters: [] }, lines: [], problem: outcome.problem };

  const { config, trusted, filters } = outcome;
  const uncovered = uncoveredIn(root, config);
  const checks =
    config.checks.length > 0
      ? ["Checks, which run when an agent has changed their inputs and stops:", ...describeChecks(config)]
      : describeProposal(root);
  const others = describeProbesAndAgents(config);
  return {
    data: { checks: checksData(config), trusted, uncovered, filters },
    lines: [
      ...checks,
      ...(goesOnInBackground(config) ? [IN_THE_BACKGROUND] : []),
      ...describeWholeOnly(withoutRelatedTests(root, config)),
      ...(others.length > 0 ? ["Probes and agents, which facts and tasks may run:", ...others] : []),
      ...describeSettings(config),
      ...describeUncovered(uncovered),
      ...describeFilters(filters),
      ...(trusted ? [] : [`${NOT_FROM_AN_AGENT} No check that is new or changed runs until then.`]),
    ],
  };
}

function goesOnInBackground({ checks, stop, background, verify }: Config): boolean {
  const runsAtStop = typeof stop === "number" && verify !== "ask" && checks.some(({ when }) => when === "stop");
  return runsAtStop && background !== false;
}

function describeWholeOnly(names: readonly string[]): string[] {
  if (names.length === 0) return [];
  return [
    `A stop cannot pick the tests near a change for ${listOf(names)}. If they are slow, add a \`related\` command.`,
  ];
}

function describeProposal(root: string): string[] {
  const proposal = proposalFor(root);
  if (Object.keys(proposal).length === 0) return ["It names no checks. Add some, then run `holdstrue trust`."];

  const lines = checksText(proposal).trimEnd().split("\n");
  return [
    "It names no checks. These would suit; add them, then run `holdstrue trust`.",
    ...lines.map((line) => `  ${line}`),
  ];
}

function describeUncovered(uncovered: readonly { file: string; command: string }[]): string[] {
  if (uncovered.length === 0) return [];

  return [
    "CI also runs these, which no check covers:",
    ...uncovered.slice(0, MAX_UNCOVERED).map(({ file, command }) => `  ${plain(command)}  (${file})`),
    ...(uncovered.length > MAX_UNCOVERED ? [`  and ${uncovered.length - MAX_UNCOVERED} more, which --json lists`] : []),
  ];
}
