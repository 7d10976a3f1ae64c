import {
  AUDITOR,
  CLARIFY,
  type Contract,
  EXECUTOR,
  FAILURE_TYPES,
  type FailureType,
  has,
  mainStages,
  PERSON,
  type Stage,
} from "../tasks/contract.ts";

/** Where each type of failure goes from a stage, unless the workflow says. */
export function defaultRoutes(from: Stage, stages: readonly Stage[]): Stage["routes"] {
  const earlier = from.aside ? [] : stages.slice(0, stages.indexOf(from)).filter(({ aside }) => !aside);
  const within = [...stages.filter(({ aside }) => aside), ...earlier, from];
  const named = (name: string) => within.find((stage) => stage.name === name)?.name;
  const mender = menderOf(from, earlier, stages)?.name ?? PERSON;

  function routeOf(type: FailureType): string {
    switch (type) {
      case "requirement":
        return from.name === CLARIFY ? PERSON : (named(CLARIFY) ?? PERSON);
      case "design":
        return named("design") ?? mender;
      case "review":
      case "test":
      case "integrity":
      case "conflict":
        return mender;
      case "scope":
        return from.access === "write" ? from.name : mender;
      case "incomplete":
        return from.skill && from.role !== AUDITOR ? from.name : mender;
      case "environment":
        return (within.find((stage) => has(stage, "environment")) ?? from).name;
      case "exhausted":
      case "stalled":
      case "agent":
        return from.name;
    }
  }
  return Object.fromEntries(FAILURE_TYPES.map((type) => [type, routeOf(type)]));
}

/** The latest executor that writes, or failing that any writer or agent. After the features, a writer aside. */
function menderOf(from: Stage, earlier: readonly Stage[], stages: readonly Stage[]): Stage | undefined {
  const writers = [...earlier, from].filter(({ access }) => access === "write");
  const latest =
    writers.findLast(({ role }) => role === EXECUTOR) ??
    writers.at(-1) ??
    [...earlier, from].findLast(({ skill, role }) => skill && role !== AUDITOR);
  if (from.perFeature || !latest?.perFeature) return latest;
  return stages.find(({ aside, access, repairs }) => aside && access === "write" && repairs.length === 0);
}

/** The stages that rest on the contracts that a task shares: those that a wrong design would send its work back to. */
export function stagesOnContracts(contract: Contract): string[] {
  const main = mainStages(contract);
  const firstWriter = main.findIndex(({ access }) => access === "write");
  const building = main.slice(Math.max(0, firstWriter));

  const routes = building.map(({ name, routes: { design = name } }) => (design === PERSON ? name : design));
  return main.map(({ name }) => name).filter((name) => routes.includes(name));
}
