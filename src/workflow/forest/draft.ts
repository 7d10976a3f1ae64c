/** A planner's draft: from its report to the text of a forest file. */
import { stringify } from "yaml";
import * as z from "zod";
import type { AgentReport } from "../../tasks/events.ts";
import type { ForestPlan } from "../../tasks/forest/plan.ts";
import type { Checks } from "../../tasks/markdown/criteria.ts";
import { messageOf } from "../../text/errors.ts";
import type { ValueOrFlaw } from "../feature-reports.ts";
import { readPlan } from "./read.ts";

const HEADER =
  "# A forest of tasks. Edit it as you like: `holdstrue run` with this file asks you to approve what it says.\n";

const fields = z.record(z.string(), z.unknown());
const drafted = z.object({ forest: z.looseObject({ tasks: z.record(z.string(), fields) }) });

/** The log keeps a report's keys sorted, which is no order to read them in. */
const MAP = ["title", "goal", "scope", "roles", "systems", "risks", "contracts"];
const USE_CASE = ["title", "goal", "needs", "contracts", "flow", "failures", "criteria", "rollback"];

function picked(value: Readonly<Record<string, unknown>>, keys: readonly string[]): Record<string, unknown> {
  const isEmpty = (each: unknown) => !each || (typeof each === "object" && Object.keys(each).length === 0);
  return Object.fromEntries(keys.filter((key) => !isEmpty(value[key])).map((key) => [key, value[key]]));
}

/** How the work is run (its workflow, base and limits) is not the planner's to say, so only `workflow` sets it. */
export function draftIn(
  report: AgentReport | undefined,
  checks: Checks,
  workflow?: string,
): ValueOrFlaw<{ text: string; plan: ForestPlan }> {
  const forest = drafted.safeParse(report).data?.forest;
  if (!forest) return { flaw: 'its report has no "forest" with "tasks" by name' };

  const textOf = (names: readonly string[]) => {
    const tasks = new Map(names.map((name) => [name, picked(forest.tasks[name] ?? {}, USE_CASE)]));
    const file = { version: 1, ...picked(forest, MAP), workflow, tasks, ...picked(forest, ["release"]) };
    return `${HEADER}${stringify(file, { lineWidth: 120, aliasDuplicateObjects: false })}`;
  };
  const read = (text: string) =>
    readPlan({ name: "", bytes: Buffer.from(text) }, { checks, workflows: [workflow ?? ""] });
  try {
    const text = textOf(read(textOf(Object.keys(forest.tasks))).tasks.map(({ name }) => name));
    return { value: { text, plan: read(text) } };
  } catch (error) {
    return { flaw: `its forest has a mistake: ${messageOf(error).replace(/^:\d+: /, "")}` };
  }
}
