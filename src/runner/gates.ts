/** Makes what a gate shows, from the log and the files. */
import * as z from "zod";
import { DELIVERY, has, mainStages, type Option, type Stage } from "../tasks/contract.ts";
import type { AgentReport, Gate } from "../tasks/events.ts";
import { evidenceFor, unaudited } from "../tasks/proofs.ts";
import type { Task } from "../tasks/task.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain } from "../text/plain.ts";
import { broadSelectorOf, selectorOf } from "../tree/patterns.ts";
import { undoingsOf } from "./base.ts";
import type { Run } from "./context.ts";
import { omissionsOf } from "./delivery/omissions.ts";
import { findingsOf } from "./findings.ts";
import { unsettledConflicts } from "./forest/conflicts.ts";
import { backgroundOf, shown, sourcesFor } from "./gate-background.ts";
import { boundaryIn } from "./impact.ts";
import { redConcerns } from "./preflight/red-base.ts";
import { scriptsBehind, textOfScript } from "./scripts.ts";

/**
 * What a person must see before the files are delivered. A risky pattern that was trusted since the task began counts.
 * `gate` is the stage that asks, if one does.
 */
export function concernsOf(run: Run, gate?: Stage): string[] {
  const { task, files, repo } = run;
  const main = mainStages(task.contract);
  const isJudgedLater = gate && main.slice(main.indexOf(gate) + 1).some((stage) => has(stage, "criteria"));
  const unproven = isJudgedLater ? [] : unaudited(task, files.latest.tree);
  const isRisky = [task.risky, repo.config.tasks?.risky ?? []].map(broadSelectorOf);
  const risky = files.latest.changed.filter((path) => isRisky.some((test) => test(path)));
  return [
    ...(risky.length > 0 ? [`It changes ${counted(risky.length, "risky file")}: ${listOf(risky, 50)}`] : []),
    ...findingsOf(run).flatMap(({ message, clearedBy }) => (clearedBy === undefined ? `Integrity: ${message}` : [])),
    ...unproven.map(({ text }) => `Nothing proves the criterion "${plain(text, 300)}" on these files`),
    ...unsettledConflicts(run),
    ...undoingsOf(run),
    ...redConcerns(run),
    ...omissionsOf(run),
  ];
}

/** Whether someone has approved these very files, with all of these concerns before them. */
export function isCovered({ approvals }: Task, tree: string, concerns: readonly string[]): boolean {
  const seen = [...approvals.values()].flatMap(({ gate }) =>
    gate.basis.kind === "tree" && gate.tree === tree ? gate.concerns : [],
  );
  return concerns.every((concern) => seen.includes(concern));
}

/** With no stage, the gate that the delivery itself opens. */
export function gateFor(run: Run, stage: Stage | undefined, evidence: readonly string[]): Gate {
  const { task, files } = run;
  const { tree } = files.latest;
  const sources = sourcesFor(task, stage);
  const offer = offerIn(sources.map(({ report }) => report));
  const options = stage?.gate?.options.length ? stage.gate.options : stage ? offer.options : [];
  // What the person has chosen or set is not replaced by an agent's advice.
  const own = stage && options.length > 0 && task.given.has(stage.name) ? task.constraints[stage.name] : undefined;
  const recommended = options.find(({ id }) => id === (own ?? offer.recommendation))?.id;
  const concerns = concernsOf(run, stage);
  return {
    stage: stage?.name ?? DELIVERY,
    question: stage?.gate?.question ?? "Deliver this change, with the risks above?",
    background: backgroundOf(run, stage, sources),
    options,
    recommended,
    recommendation: own
      ? `You have set it to "${own}".${recommended ? "" : " That is no option, so choose one."}`
      : recommendationOf(options, recommended, offer.recommendation, concerns),
    risks: [...concerns, ...hiddenIn(run, stage), ...outsideBoundary(run), ...offer.risks],
    concerns,
    evidence: evidenceOf(task, tree, evidence),
    basis: files.basisOf(stage ?? { basis: "tree" }),
    tree,
  };
}

function hiddenIn(run: Run, gate: Stage | undefined): string[] {
  const altered = scriptsBehind(run, gate).filter(
    (script) => shown(textOfScript(run, script)) !== textOfScript(run, script),
  );
  return altered.map(
    (script) =>
      `Part of ${script} is hidden here, as a credential or a control code. Read the file in the task's worktree before you let it run`,
  );
}

/** A design's report draws the boundary. */
function outsideBoundary(run: Run): string[] {
  const { task, files } = run;
  const drawn = [...task.milestones.keys()].flatMap((name) => boundaryIn(run, task.results.get(name)?.report));
  const isInside = selectorOf(drawn);
  const outside = drawn.length > 0 ? files.latest.changed.filter((path) => !isInside(path)) : [];
  return outside.length > 0
    ? [`Outside the design's boundary (${listOf(drawn, 10)}), it changes ${listOf(outside, 20)}`]
    : [];
}

const offering = z.object({
  options: z
    .array(z.object({ id: z.string().regex(/^\S{1,60}$/), label: z.string() }))
    .optional()
    .catch(undefined),
  recommendation: z.string().optional().catch(undefined),
  risks: z.array(z.string()).catch([]),
});

function offerIn(reports: readonly AgentReport[]): { options: Option[]; recommendation?: string; risks: string[] } {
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
