import type { Source } from "../../config/cache.ts";
import { limitsIn } from "../../config/limits-schema.ts";
import { listIn } from "../../config/rules.ts";
import { type Parsed, type Path, parseYaml } from "../../config/yaml.ts";
import type { ForestPlan, UseCase } from "../../tasks/forest/plan.ts";
import { type Checks, criteriaOf } from "../../tasks/markdown/criteria.ts";
import { plain, quote, withoutControls } from "../../text/plain.ts";
import { assertKnown, Mistake } from "../mistake.ts";
import { inOrder } from "./order.ts";
import { FOREST, type ForestFile } from "./schema.ts";

/** What a forest file may name. */
export interface Names {
  readonly checks: Checks;
  readonly workflows: readonly string[];
}

export const DEFAULT_WORKFLOW = "fix";
const MAX_TASKS = 1000;
const MAX_TITLE = 72;

/** Throws one line with the file, the line and the cause. */
export function readPlan(source: Source, names: Names): ForestPlan {
  const parsed = parseYaml(source, FOREST);
  if ("problem" in parsed) throw new Error(parsed.problem);

  try {
    return planIn(parsed, names);
  } catch (error) {
    throw error instanceof Mistake ? new Error(parsed.problemAt(error.path, error.message)) : error;
  }
}

const clean = (texts: readonly string[] = []) => texts.map((text) => withoutControls(text).trim());
const titleIn = (text: string) => plain((text.trim().split("\n")[0] ?? "").replace(/\s+/g, " "), MAX_TITLE);

/** A name has no comma, so `needs: a, b` is a list too. */
function namesIn(path: Path, written: string | string[] | undefined, known: readonly string[], what: string): string[] {
  const names = listIn(written).flatMap((item) => item.split(/\s*[,，、]\s*/).filter(Boolean));
  for (const name of names) assertKnown(path, name, known, what);
  return [...new Set(names)];
}

function planIn(parsed: Parsed<ForestFile>, names: Names): ForestPlan {
  const { file } = parsed;
  const all = Object.keys(file.tasks);
  if (all.length === 0) throw new Mistake(["tasks"], "there is no task. Add one.");
  if (all.length > MAX_TASKS) throw new Mistake(["tasks"], `there are more than ${MAX_TASKS} tasks. Split the forest.`);
  assertKnown(["workflow"], file.workflow, names.workflows, "workflow");

  const tasks = Object.entries(file.tasks).map(([name, entry]) => useCaseIn(parsed, names, all, name, entry));
  return {
    title: titleIn(file.title ?? file.goal),
    goal: withoutControls(file.goal),
    scope: clean(file.scope),
    roles: clean(file.roles),
    systems: clean(file.systems),
    risks: clean(file.risks),
    base: file.base ?? "HEAD",
    limits: limitsIn(file.limits),
    contracts: Object.entries(file.contracts ?? {}).map(([name, written]) => ({
      name,
      patterns: patternsIn(["contracts", name], written),
    })),
    tasks: inOrder(tasks, namesIn(["release"], file.release, all, "task")),
  };
}

function patternsIn(path: Path, written: string | string[] | undefined): string[] {
  const patterns = listIn(written).flatMap((item) => item.split(/, +/));
  const outside = patterns.find((pattern) => /^~|(^|\/)\.\.(\/|$)/.test(pattern));
  if (outside !== undefined)
    throw new Mistake(path, `${quote(outside)} is outside the repository. Give a path from its root.`);
  return patterns;
}

function useCaseIn(
  { file, problemAt }: Parsed<ForestFile>,
  { checks, workflows }: Names,
  all: readonly string[],
  name: string,
  entry: ForestFile["tasks"][string],
): UseCase {
  const at = (...keys: PropertyKey[]) => ["tasks", name, ...keys];
  const flow = clean(entry.flow);
  if (!entry.title && !entry.goal && flow.length === 0)
    throw new Mistake(at(), `"${name}" does not say what is to be done. Give it a "title", a "goal" or a "flow".`);
  assertKnown(at("workflow"), entry.workflow, workflows, "workflow");

  const placeOf = (index: number) => problemAt(at("criteria", index), "").replace(/: $/, "");
  return {
    name,
    title: titleIn(entry.title ?? entry.goal ?? name),
    goal: withoutControls(entry.goal ?? entry.title ?? name),
    flow,
    failures: clean(entry.failures),
    criteria: criteriaOf(
      clean(entry.criteria).map((text, index) => [{ at: placeOf(index), text: text.replace(/\s+/g, " ") }]),
      checks,
    ),
    needs: namesIn(at("needs"), entry.needs, all, "task"),
    contracts: namesIn(at("contracts"), entry.contracts, Object.keys(file.contracts ?? {}), "contract"),
    rollback: clean(entry.rollback).join("\n"),
    files: patternsIn(at("files"), entry.files),
    workflow: entry.workflow ?? file.workflow ?? DEFAULT_WORKFLOW,
  };
}
