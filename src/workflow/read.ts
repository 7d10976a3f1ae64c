import type { Source } from "../config/cache.ts";
import { parseDuration } from "../config/duration.ts";
import { MAX_BYTES } from "../config/library.ts";
import type { Limits } from "../config/limits.ts";
import { limitsIn } from "../config/limits-schema.ts";
import { listIn } from "../config/rules.ts";
import { suggestion } from "../config/suggestion.ts";
import { parseYaml } from "../config/yaml.ts";
import { AUDITOR, type Condition, type Contract, EXECUTOR, type Stage } from "../tasks/contract.ts";
import { Mistake } from "./mistake.ts";
import { defaultRoutes } from "./routes.ts";
import { BARE_CONDITIONS, type StageEntry, WORKFLOW, type WorkflowFile } from "./schema.ts";
import { type Known, vet } from "./vet.ts";

export interface Workflow {
  readonly contract: Contract;
  readonly limits: Partial<Limits>;
}

/** `skip` names optional stages to leave out. Throws one line with the file, the line and the cause. */
export function readWorkflow(name: string, source: Source, known: Known, skip: readonly string[] = []): Workflow {
  const parsed = parseYaml(source, WORKFLOW, MAX_BYTES.workflows);
  if ("problem" in parsed) throw new Error(parsed.problem);

  const { file, problemAt } = parsed;
  try {
    const contract = { name, description: file.description ?? "", stages: stagesOf(file) };
    vet(contract, known);
    const shortened = { ...contract, stages: stagesOf(without(file, skip)) };
    vet(shortened, known);
    return { contract: shortened, limits: limitsIn(file.limits) };
  } catch (error) {
    throw error instanceof Mistake ? new Error(problemAt(["stages", ...error.path], error.message)) : error;
  }
}

/** A stage that needed one of them needs the stage above instead, and a route to one is the default again. */
function without(file: WorkflowFile, skip: readonly string[]): WorkflowFile {
  const entries = Object.entries(file.stages);
  const optional = [...new Set(entries.flatMap(([, entry]) => entry.optional ?? []))];
  const unknown = skip.find((name) => !optional.includes(name));
  if (unknown !== undefined)
    throw new Error(
      `The workflow has no optional step ${JSON.stringify(unknown)}. ${suggestion(unknown, optional, "optional steps")}`,
    );

  const isGone = (name = "") => skip.includes(file.stages[name]?.optional ?? "");
  const kept = entries
    .filter(([name]) => !isGone(name))
    .map(([name, entry]) => {
      const routes = Object.fromEntries(Object.entries(entry.routes ?? {}).filter(([, route]) => !isGone(route)));
      const needs = listIn(entry.needs).some(isGone) ? undefined : entry.needs;
      return [name, { ...entry, routes, needs }] as const;
    });
  return { ...file, stages: Object.fromEntries(kept) };
}

function stagesOf(file: WorkflowFile): Stage[] {
  const stages: Stage[] = [];
  for (const [name, entry] of Object.entries(file.stages)) {
    const above = stages.findLast(({ aside }) => !aside);
    stages.push(stageOf(name, entry, above));
  }
  for (const [index, stage] of stages.entries())
    if (stage.gate && file.stages[stage.name]?.basis === undefined)
      stages[index] = { ...stage, basis: gateBasis(stage, stages) };

  return stages.map((stage) => ({ ...stage, routes: { ...defaultRoutes(stage, stages), ...stage.routes } }));
}

function stageOf(name: string, entry: StageEntry, above: Stage | undefined): Stage {
  const { skill, agent, model, attempts, role = EXECUTOR, aside = entry.repairs !== undefined, routes = {} } = entry;
  const gate = typeof entry.gate === "string" ? { question: entry.gate } : entry.gate;
  const { access = skill !== undefined && role === EXECUTOR ? "write" : "read" } = entry;
  const exit = [entry.exit ?? []].flat().flatMap((written, index) => conditionsOf(written, [name, "exit", index]));
  return {
    name,
    role,
    skill,
    agent,
    model,
    access,
    needs: listIn(entry.needs ?? (aside ? [] : above?.name)),
    uses: listIn(entry.uses),
    basis: basisOf(entry, { role, access, exit }),
    exit,
    routes,
    aside,
    repairs: listIn(entry.repairs),
    gate: gate && {
      question: gate.question,
      options: Object.entries(gate.options ?? {}).map(([id, label]) => ({ id, label })),
    },
    script: entry.script?.replace(/^\.\//, ""),
    perFeature: entry.each !== undefined,
    slice: entry.slice ?? (skill === "design" || skill === "review"),
    attempts,
    timeout: parseDuration(entry.timeout ?? ""),
  };
}

/** By default a gate rests on the whole tree or, if that is yet to be written, on the artifacts so far and the scripts. */
function gateBasis(gate: Stage, stages: readonly Stage[]): Stage["basis"] {
  const above = stages.slice(0, stages.indexOf(gate));
  const below = stages.slice(stages.indexOf(gate) + 1);
  if (gate.aside || !below.some(({ access, aside }) => access === "write" && !aside)) return "tree";

  const artifacts = [...above, gate].flatMap(({ exit }) => artifactsIn(exit));
  const scripts = below.map(({ script }) => script).filter((script) => script !== undefined);
  return [...new Set([...artifacts, ...scripts])].map(exactly);
}

function artifactsIn(exit: Stage["exit"]): string[] {
  return exit.filter((condition) => condition.kind === "artifact").map(({ path }) => path);
}

/** The pattern for one file. */
const exactly = (path: string) => `/${path.replace(/[()[\]{}?!+@]/g, "\\$&")}`;

/** By default a stage that judges the work rests on all of it, and one that makes an artifact rests on that. */
function basisOf(
  { basis }: StageEntry,
  { role, access, exit }: Pick<Stage, "role" | "access" | "exit">,
): Stage["basis"] {
  const written = listIn(basis);
  if (written.includes("tree")) return "tree";
  if (basis !== undefined) return written.filter((pattern) => pattern !== "none");

  const judges = role === AUDITOR || exit.some(({ kind }) => /^(checks|criteria|integrity)$/.test(kind));
  if (judges && access === "read") return "tree";
  return artifactsIn(exit).map(exactly);
}

function conditionsOf(written: Exclude<StageEntry["exit"], unknown[] | undefined>, path: Mistake["path"]): Condition[] {
  if (typeof written === "string") {
    const kind = BARE_CONDITIONS.find((each) => each === written);
    if (kind === "checks") return [{ kind, names: [] }];
    if (kind === "scope") return [{ kind, patterns: [] }];
    if (kind) return [{ kind }];

    const advice = /^(artifact|report|fact)$/.test(written)
      ? `Give it a value, as in "- ${written}: ...".`
      : suggestion(written, BARE_CONDITIONS, "conditions");
    throw new Mistake(path, `${JSON.stringify(written)} is no condition. ${advice}`);
  }

  const { checks, scope, report, fact } = written;
  const artifact = typeof written.artifact === "string" ? { path: written.artifact } : written.artifact;
  const conditions: (Condition | undefined)[] = [
    scope === undefined ? undefined : { kind: "scope", patterns: listIn(scope) },
    artifact && { ...artifact, kind: "artifact", path: artifact.path.replace(/^\.\//, "") },
    report && { kind: "report", schema: report },
    fact === undefined ? undefined : { kind: "fact", subject: fact },
    checks === undefined ? undefined : { kind: "checks", names: listIn(checks) },
  ];
  const found = conditions.filter((each) => each !== undefined);
  if (found.length === 0) throw new Mistake(path, "this condition is empty. Give it a value, or take it out.");
  return found;
}
