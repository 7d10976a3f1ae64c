/** What a gate says of how the task came to it. */

import { AUDITOR, has, mainStages, type Stage } from "../tasks/contract.ts";
import type { AgentReport, Impact } from "../tasks/events.ts";
import { featureInHand } from "../tasks/features.ts";
import type { Task } from "../tasks/task.ts";
import { listOf, withoutControls } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import type { Run } from "./context.ts";
import { scriptsBehind, textOfScript } from "./scripts.ts";

interface Source {
  readonly stage: Stage;
  readonly report: AgentReport;
}

/** The reports since the gate before. */
export function sourcesFor({ contract, results }: Task, gate: Stage | undefined): Source[] {
  const main = mainStages(contract);
  const above = gate && !gate.aside ? main.slice(0, main.indexOf(gate)) : main;
  return above.slice(above.findLastIndex((stage) => stage.gate) + 1).flatMap((stage) => {
    const report = results.get(stage.name)?.report;
    return report ? { stage, report } : [];
  });
}

export const shown = (text: string) => redact(withoutControls(text));

/** These have places of their own. */
const SHOWN_ELSEWHERE = /^(options|recommendation|risks|criteria|verdict|confirmed|constraints|features)$/;

export function backgroundOf(run: Run, gate: Stage | undefined, sources: readonly Source[]): string {
  const { request, constraints, words, loop } = run.task;
  const reports = sources.map(({ stage, report }) => {
    const isWhole = has(stage, "report") || stage.role === AUDITOR;
    const entries = Object.entries(report).filter(([key]) =>
      isWhole ? !SHOWN_ELSEWHERE.test(key) : key === "summary",
    );
    return block(
      `The ${stage.role} of "${stage.name}" says:`,
      entries.flatMap(([key, value]) => describe(key, value)),
    );
  });
  const isListed = sources.some(({ stage }) => has(stage, "features")) && !gate?.perFeature;
  const features = isListed ? loop.features : [featureInHand(loop) ?? []].flat();

  const blocks = [
    request.goal,
    block("Since then:", words),
    block(
      "Constraints:",
      Object.entries(constraints).map((entry) => entry.join(" = ")),
    ),
    ...reports,
    ...sources.map(({ stage }) => reachOf(run.task.milestones.get(stage.name)?.impact)),
    block(
      "Features:",
      features.map(({ id, description }) => `${id}: ${description}`),
    ),
    ...scriptsBehind(run, gate).map((script) =>
      block(`${script}, which runs if you approve:`, [textOfScript(run, script)]),
    ),
  ];
  return shown(blocks.filter(Boolean).join("\n\n"));
}

function reachOf(impact: Impact | undefined): string {
  const lists = { contracts: impact?.contracts ?? [], "use cases": impact?.useCases ?? [] };
  const lines = Object.entries(lists).flatMap(([what, all]) => (all.length > 0 ? `${what}: ${listOf(all, 30)}` : []));
  return block("By holdstrue's own trace, a change inside that boundary can reach:", lines);
}

function block(heading: string, texts: readonly string[]): string {
  return texts.length > 0 ? `${heading}\n${texts.join("\n").trimEnd().replace(/^/gm, "  ")}` : "";
}

function describe(key: string, value: unknown): string[] {
  const textOf = (each: unknown) => (typeof each === "string" ? each : JSON.stringify(each));
  if (Array.isArray(value)) return value.length > 0 ? [`${key}:`, ...value.map((each) => `- ${textOf(each)}`)] : [];
  return value === undefined || value === null ? [] : [`${key}: ${textOf(value)}`];
}
