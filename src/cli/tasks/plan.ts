import type { Source } from "../../config/cache.ts";
import { MAX_YAML_BYTES } from "../../config/yaml.ts";
import { forestFor, planFrom, takeEdits } from "../../runner/planner/forest-file.ts";
import { type DraftOptions, newPlanner, type Planned, runPlanner } from "../../runner/planner/planner.ts";
import { assertTrusted, type TaskStore, whileLocked } from "../../runner/project.ts";
import type { TaskRunOptions } from "../../runner/start.ts";
import { repoOf } from "../../session/open-repo.ts";
import { isAtGate } from "../../tasks/forest/forest.ts";
import { mermaidOf } from "../../tasks/forest/mermaid.ts";
import { decode } from "../../text/decode.ts";
import { counted } from "../../text/numbers.ts";
import type { Repo } from "../../tree/repo.ts";
import { sourceAt, sourceOf } from "../terminal/input.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";
import { EXIT_CODES, reportCard, reportForest, reportTaskRun } from "./cards.ts";
import { runRequestOf } from "./frontend.ts";
import { openTasks } from "./open.ts";
import { presentPlan } from "./plan-gate.ts";

export interface PlanOptions extends TaskRunOptions, DraftOptions {
  readonly check?: boolean;
}

export async function plan(spec: string, options: PlanOptions): Promise<Report> {
  const repo = repoOf(currentWorktree());
  if (options.check) return draw(repo, spec);

  assertTrusted(repo);
  const source = sourceOf(spec, MAX_YAML_BYTES);
  const project = { ...openTasks(true), repo };
  if (isForestFile(source)) {
    const forest = forestFor(project, spec);
    await whileLocked(project, forest.id, async () => takeEdits(project, forest));
    return reportPlanned(project, { kind: "forest", forest });
  }

  const planner = newPlanner(project, source, options);
  return reportPlanned(project, await runPlanner(runRequestOf(project, options), planner));
}

function isForestFile({ name, bytes }: Source): boolean {
  return /\.(ya?ml|json)$/i.test(name) && /^tasks\s*:|"tasks"\s*:/m.test(decode(bytes));
}

/** All that it prints is Mermaid. */
function draw(repo: Repo, written: string): Report {
  const read = planFrom(repo, sourceAt(written, MAX_YAML_BYTES));
  const order = `${counted(read.tasks.length, "task")}, released as: ${read.tasks.map(({ name }) => name).join(", ")}`;
  return { data: { plan: read, mermaid: mermaidOf(read).join("\n") }, lines: [...mermaidOf(read), `  %% ${order}`] };
}

export function reportPlanned(opened: TaskStore, planned: Planned): Report {
  if (planned.kind === "stopped") return reportTaskRun(opened, planned.planner);

  if (planned.kind === "task") {
    const { data, lines } = reportCard(opened, planned.task);
    return { data, lines: ["The spec is small enough for one task, so it stays one.", ...lines] };
  }

  const { data, lines } = reportForest(opened, planned.forest);
  if (!isAtGate(planned.forest)) return { data, lines };
  return { data, lines: [...presentPlan(opened, planned.forest), "", ...lines], exitCode: EXIT_CODES.waiting };
}
