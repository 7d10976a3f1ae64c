/** What a workflow's schema cannot see: unknown names, stages that never run, and loops that never end. */
import type { Path } from "../config/yaml.ts";
import {
  AUDITOR,
  type Condition,
  type Contract,
  DELIVERY,
  has,
  mainStages,
  needsReport,
  PERSON,
  type Stage,
  withDependants,
} from "../tasks/contract.ts";
import { selectorOf } from "../tree/patterns.ts";
import { flawOf } from "./json-schema.ts";
import { assertKnown, Mistake } from "./mistake.ts";
import { fitsTheLoop } from "./vet-loop.ts";

/** The names that a workflow may use. */
export interface Known {
  readonly checks: readonly string[];
  readonly agents: readonly string[];
  readonly skills: readonly string[];
}

/** Throws the first mistake. */
export function vet(contract: Contract, known: Known): void {
  if (mainStages(contract).length === 0) throw new Mistake([], "there is no stage to begin with. Add one.");

  for (const rule of [
    usesKnownNames,
    fitsItsRole,
    needsEarlierStages,
    routesBack,
    isReached,
    letsMilestonesStand,
    runsOnlyWhatIsApproved,
    fitsTheLoop,
  ])
    for (const stage of contract.stages) rule(stage, contract, known);
}

function usesKnownNames({ name, skill, agent, needs, routes, exit }: Stage, { stages }: Contract, known: Known): void {
  if (name === PERSON || name === DELIVERY)
    throw new Mistake([name], `"${name}" has a meaning of its own. Rename the stage.`);

  const names = stages.map((stage) => stage.name);
  assertKnown([name, "skill"], skill, known.skills, "skill");
  assertKnown([name, "agent"], agent, known.agents, "agent");
  for (const need of needs) assertKnown([name, "needs"], need, names, "stage");
  for (const [type, route] of Object.entries(routes))
    assertKnown([name, "routes", type], route, [...names, PERSON], "stage");
  for (const [index, condition] of exit.entries()) vetCondition(condition, [name, "exit", index], known);
}

function vetCondition(condition: Condition, path: Path, { checks }: Known): void {
  if (condition.kind === "checks") for (const check of condition.names) assertKnown(path, check, checks, "check");
  if (condition.kind === "artifact" && /^[/~]|(^|\/)\.\.(\/|$)/.test(condition.path))
    throw new Mistake(path, "an artifact is a file in the repository. Give its path from the root.");

  const flaw = "schema" in condition && condition.schema ? flawOf(condition.schema) : undefined;
  if (flaw) throw new Mistake(path, `this is no valid JSON Schema: ${flaw}.`);
}

function fitsItsRole(stage: Stage): void {
  const { name, role, skill, access, exit } = stage;
  const refuse = (key: string, message: string) => new Mistake([name, key], `"${name}" ${message}`);
  if ([skill, stage.gate, stage.script].filter(Boolean).length > 1)
    throw refuse(stage.gate ? "gate" : "script", 'can have only one of "skill", "gate" and "script". Split it.');
  if (stage.repairs.length > 0 && !stage.aside) throw refuse("aside", "repairs a correction, so it is aside.");
  if (exit.length === 0 && !stage.gate && !stage.script)
    throw refuse("exit", 'has no "exit", so no evidence would move it. Add a condition.');
  if (role === AUDITOR && access === "write") throw refuse("access", "is an auditor, which cannot write.");
  if (role !== AUDITOR && has(stage, "audit")) throw refuse("exit", 'has the condition "audit". Add "role: auditor".');
  if (skill === undefined && (role === AUDITOR || access === "write" || stage.agent || needsReport(stage)))
    throw refuse("skill", 'has no "skill", so no agent would run. Add one.');
  if (role === AUDITOR && !has(stage, "audit") && !has(stage, "criteria") && !has(stage, "fact"))
    throw refuse("exit", 'is an auditor with nothing to say. Add the condition "audit" or "criteria".');
}

function needsEarlierStages(stage: Stage, contract: Contract): void {
  const main = mainStages(contract);
  const earlier = main.slice(0, Math.max(0, main.indexOf(stage)));
  const need = stage.needs.find((each) => !earlier.some(({ name }) => name === each));
  if (need === undefined) return;

  const cause = stage.aside
    ? "is aside, so it can need no stage"
    : `could never begin: "${need}" does not run before it`;
  throw new Mistake([stage.name, "needs"], `"${stage.name}" ${cause}.`);
}

function routesBack(stage: Stage, contract: Contract): void {
  const main = mainStages(contract);
  const later = stage.aside ? [] : main.slice(main.indexOf(stage) + 1);
  for (const [type, route] of Object.entries(stage.routes))
    if (later.some(({ name }) => name === route))
      throw new Mistake(
        [stage.name, "routes", type],
        `a failure cannot skip ahead to "${route}". Route it back, or to a stage with "aside: true".`,
      );
}

function isReached(stage: Stage, contract: Contract): void {
  const reached = new Set(contract.stages.filter(({ aside, repairs }) => !aside || repairs.length > 0));
  for (const { routes } of reached)
    for (const other of contract.stages) if (Object.values(routes).includes(other.name)) reached.add(other);
  if (!reached.has(stage))
    throw new Mistake([stage.name], `"${stage.name}" is unreachable: it is aside, and no route leads to it.`);
}

/** Each write would reopen the stage above, and that would reopen the writer. */
function letsMilestonesStand(stage: Stage, contract: Contract): void {
  const main = mainStages(contract);
  const writer = main.slice(main.indexOf(stage) + 1).find(({ access }) => access === "write");
  if (stage.basis === "tree" && !stage.aside && writer)
    throw new Mistake(
      [stage.name, "basis"],
      `an unbounded loop: "${stage.name}" rests on the whole tree, which "${writer.name}" then changes. Give it "basis: none" or patterns, or move it down.`,
    );
}

/** An agent wrote the script, so it runs only as a person has seen it. */
function runsOnlyWhatIsApproved({ name, script }: Stage, contract: Contract): void {
  if (script === undefined) return;
  if (/^[/~-]|(^|\/)\.\.(\/|$)/.test(script))
    throw new Mistake(
      [name, "script"],
      'a script is a file in the repository. Give its path from the root, with no "-" first.',
    );

  const guards = contract.stages.filter((stage) => stage.gate && restsOn(stage, script));
  if (
    !withDependants(
      contract,
      guards.map((stage) => stage.name),
    ).includes(name)
  )
    throw new Mistake(
      [name, "script"],
      `"${name}" would run ${script} unseen. Put a gate above it whose basis has that file.`,
    );
}

export function restsOn({ basis }: Stage, path: string): boolean {
  return basis === "tree" || selectorOf(basis)(path);
}
