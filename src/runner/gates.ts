/** Makes what a gate shows, from the log and the files. */
import * as z from "zod";
import { counted, listOf, plain, withoutControls } from "../basis/plain.ts";
import { redact } from "../basis/secrets.ts";
import { filesOnDisk } from "../evidence/files.ts";
import { selectorOf } from "../evidence/patterns.ts";
import { AUDITOR, DELIVERY, has, mainStages, type Option, type Stage } from "../tasks/contract.ts";
import type { Gate, Report } from "../tasks/events.ts";
import { featureInHand } from "../tasks/features.ts";
import { evidenceFor, unaudited } from "../tasks/proofs.ts";
import type { Task } from "../tasks/task.ts";
import { restsOn } from "../workflow/vet.ts";
import { findingsOf } from "./checks.ts";
import type { Run } from "./context.ts";
import { editedSubmodules } from "./submodules.ts";

/**
 * What a person must see before the files are delivered. A risky pattern that was trusted since the task began counts.
 * `gate` is the stage that asks, if one does.
 */
export function concernsOf(run: Run, gate?: Stage): string[] {
  const { task, files, site } = run;
  const main = mainStages(task.contract);
  const isJudgedLater = gate && main.slice(main.indexOf(gate) + 1).some((stage) => has(stage, "criteria"));
  const unproven = isJudgedLater ? [] : unaudited(task, files.latest.tree);
  const isRisky = [task.risky, site.config.tasks?.risky ?? []].map(selectorOf);
  const risky = files.latest.changed.filter((path) => isRisky.some((test) => test(path)));
  return [
    ...(risky.length > 0 ? [`It changes ${counted(risky.length, "risky file")}: ${listOf(risky, 50)}`] : []),
    ...findingsOf(run).map((finding) => `Integrity: ${finding}`),
    ...unproven.map(({ text }) => `Nothing proves the criterion "${plain(text, 300)}" on these files`),
    ...editedSubmodules(site.worktree.root).map((path) => `The changes inside the submodule ${path} are not delivered`),
  ];
}

/** Whether someone has approved these very files, with all of these concerns before them. */
export function isCovered({ approvals }: Task, tree: string, concerns: readonly string[]): boolean {
  const shown = [...approvals.values()].flatMap(({ gate }) => (gate.tree === tree ? gate.concerns : []));
  return concerns.every((concern) => shown.includes(concern));
}

/** With no stage, the gate that the delivery itself opens. */
export function gateFor(run: Run, stage: Stage | undefined, evidence: readonly string[]): Gate {
  const { task, files } = run;
  const { tree } = files.latest;
  const sources = sourcesFor(task, stage);
  const offer = offerIn(sources.map(({ report }) => report));
  const options = stage?.gate?.options.length ? stage.gate.options : stage ? offer.options : [];
  const recommended = options.find(({ id }) => id === offer.recommendation)?.id;
  const concerns = concernsOf(run, stage);
  return {
    stage: stage?.name ?? DELIVERY,
    question: stage?.gate?.question ?? "Deliver this change, with the risks above?",
    background: backgroundOf(run, stage, sources),
    options,
    recommended,
    recommendation: recommendationOf(options, recommended, offer.recommendation, concerns),
    risks: [...concerns, ...offer.risks],
    concerns,
    evidence: evidenceOf(task, tree, evidence),
    basis: files.basisOf(stage ?? { basis: "tree" }),
    tree,
  };
}

interface Source {
  readonly stage: Stage;
  readonly report: Report;
}

/** The reports since the gate before. */
function sourcesFor({ contract, results }: Task, gate: Stage | undefined): Source[] {
  const main = mainStages(contract);
  const above = gate && !gate.aside ? main.slice(0, main.indexOf(gate)) : main;
  return above.slice(above.findLastIndex((stage) => stage.gate) + 1).flatMap((stage) => {
    const report = results.get(stage.name)?.report;
    return report ? { stage, report } : [];
  });
}

const offering = z.object({
  options: z
    .array(z.object({ id: z.string().regex(/^\S{1,60}$/), label: z.string() }))
    .optional()
    .catch(undefined),
  recommendation: z.string().optional().catch(undefined),
  risks: z.array(z.string()).catch([]),
});

function offerIn(reports: readonly Report[]): { options: Option[]; recommendation?: string; risks: string[] } {
  const offers = reports.map((report) => offering.parse(report));
  const options = offers.findLast((offer) => offer.options?.length)?.options ?? [];
  return {
    options: [...new Map(options.map(({ id, label }) => [id, { id, label: plain(label, 1000) }])).values()],
    recommendation: offers.findLast(({ recommendation }) => recommendation)?.recommendation,
    risks: offers.flatMap(({ risks }) => risks.map((risk) => plain(risk, 1000))),
  };
}

function recommendationOf(
  options: readonly Option[],
  recommended: string | undefined,
  given: string | undefined,
  concerns: readonly string[],
): string {
  const option = options.find(({ id }) => id === recommended);
  if (option) return `The agent recommends ${option.id}: ${option.label}`;
  if (concerns.length > 0) return "Approve only if the request calls for each of the risks that holdstrue found.";
  if (given) return `The agent recommends: ${plain(given, 1000)}`;
  return options.length > 0
    ? "None is given, so choose an option."
    : "Approve, if it is what you asked for. Every condition so far holds.";
}

/** These have places of their own. */
const SHOWN_ELSEWHERE = /^(options|recommendation|risks|criteria|verdict|confirmed|constraints|features)$/;

function backgroundOf({ task, site }: Run, gate: Stage | undefined, sources: readonly Source[]): string {
  const { request, constraints, words, loop, contract } = task;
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
  const scripts = contract.stages.flatMap(({ script }) => (script && gate && restsOn(gate, script) ? script : []));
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
    block(
      "Features:",
      features.map(({ id, description }) => `${id}: ${description}`),
    ),
    ...scripts.map((script) =>
      block(`${script}, which runs if you approve:`, [filesOnDisk(site.worktree.root).read(script) ?? "(missing)"]),
    ),
  ];
  return redact(withoutControls(blocks.filter(Boolean).join("\n\n")));
}

function block(heading: string, texts: readonly string[]): string {
  return texts.length > 0 ? `${heading}\n${texts.join("\n").trimEnd().replace(/^/gm, "  ")}` : "";
}

function describe(key: string, value: unknown): string[] {
  const textOf = (each: unknown) => (typeof each === "string" ? each : JSON.stringify(each));
  if (Array.isArray(value)) return value.length > 0 ? [`${key}:`, ...value.map((each) => `- ${textOf(each)}`)] : [];
  return value === undefined || value === null ? [] : [`${key}: ${textOf(value)}`];
}

function evidenceOf(task: Task, tree: string, own: readonly string[]): string[] {
  const receipts = [...task.receipts.values()].filter((receipt) => receipt.tree === tree);
  const criteria = task.request.criteria.flatMap((criterion) => {
    const evidence = evidenceFor(task, criterion, tree);
    return evidence ? `"${plain(criterion.text, 300)}": ${evidence}` : [];
  });
  const lines = [
    ...[...task.milestones.values()].map(({ name }) => `${name} has passed`),
    ...receipts.map(({ check, summary }) => `check ${check} ${summary}`),
    ...criteria,
    ...own,
  ];
  return [...new Set(lines)];
}
