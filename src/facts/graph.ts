import type { Database } from "../store/database.ts";
import type { Fact, Link } from "./fact.ts";
import { evidenceTester } from "./present.ts";
import { readProbes } from "./probes.ts";
import { factById, linksFrom, linksTo, validationsOf } from "./records.ts";
import { inputsOf, type Judged, judgeFact, type Node } from "./state.ts";
import type { FactStore } from "./store.ts";

/** Some facts, with all on which their states depend. Each comes after its inputs. */
export type Graph = ReadonlyMap<string, Node>;

/** Walks with a stack of its own, as a chain of facts can be of any length. */
export function graphOf(database: Database, facts: readonly Fact[]): Graph {
  const graph = new Map<string, Node>();
  const entered = new Map<string, Node>();
  const given = new Map(facts.map((fact) => [fact.id, fact]));
  const stack = [...given.keys()];

  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    const known = entered.get(id);
    if (known && !graph.has(id)) graph.set(id, known);

    const fact = known ? undefined : (given.get(id) ?? factById(database, id));
    if (!fact) continue;

    const node = {
      fact,
      from: linksFrom(database, id),
      to: linksTo(database, id),
      validations: validationsOf(database, id),
    };
    entered.set(id, node);
    stack.push(id);
    for (const input of inputsOf(node)) if (!entered.has(input)) stack.push(input);
  }
  return graph;
}

export type Verdicts = ReadonlyMap<string, Judged>;

/** Goes by the readings and receipts that there are. */
export function judgeGraph(factStore: FactStore, graph: Graph): Verdicts {
  const test = evidenceTester(factStore);
  const judged = new Map<string, Judged>();
  for (const [id, node] of graph) {
    const tested = node.fact.evidence.map((evidence) => test(evidence, node.fact));
    judged.set(id, judgeFact(node, tested, judged, factStore.repo.config.facts, factStore.now));
  }
  return judged;
}

export function namedIn(graph: Graph, kind: "probe" | "check"): string[] {
  return [...graph.values()].flatMap(({ fact }) =>
    fact.evidence.flatMap((each) => (each.kind === kind ? each.name : [])),
  );
}

/** Judges facts at the point of use: probes whose readings have run out are read first, if `mayRun` allows it. */
export async function judgeNow(factStore: FactStore, facts: readonly Fact[]): Promise<Verdicts> {
  const graph = graphOf(factStore.database, facts);
  await readProbes(factStore, namedIn(graph, "probe"));
  return judgeGraph(factStore, graph);
}

/** Why a link may not be added, if it may not. */
export function objectionTo(
  database: Database,
  { source, type, target }: Pick<Link, "source" | "type" | "target">,
): string | undefined {
  if (source === target) return "a fact cannot be linked to itself";

  const types = [type, ...linksFrom(database, source).flatMap((link) => (link.target === target ? link.type : []))];
  const other = types.find((each) => each !== "overrides");
  if (types.includes("overrides") && other) return `${source} cannot have both "overrides" and "${other}" to ${target}`;

  const targetsOf = (id: string) => linksFrom(database, id).map((link) => link.target);
  if (leadsTo(target, source, targetsOf)) return `it would make a cycle, as ${target} already leads to ${source}`;

  // An override that rested on what it overrides would hold only while it did not.
  const [dependant, input] = type === "overrides" ? [target, source] : [source, target];
  const inputs = (id: string) => inputsOf({ from: linksFrom(database, id), to: linksTo(database, id) });
  if ((type === "overrides" || type === "depends_on") && leadsTo(input, dependant, inputs))
    return `it would make a cycle, as the state of ${input} already follows from that of ${dependant}`;
  return undefined;
}

function leadsTo(start: string, goal: string, next: (id: string) => readonly string[]): boolean {
  const reached = new Set([start]);
  for (const id of reached) for (const each of next(id)) reached.add(each);
  return reached.has(goal);
}
