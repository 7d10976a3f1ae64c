import { FAILURE_TYPES, type FailureType, has, PERSON, type Stage } from "../tasks/contract.ts";

/** Where each type of failure goes from a stage, unless the workflow says. */
export function defaultRoutes(from: Stage, stages: readonly Stage[]): Stage["routes"] {
  const earlier = from.aside ? [] : stages.slice(0, stages.indexOf(from)).filter(({ aside }) => !aside);
  const within = [...stages.filter(({ aside }) => aside), ...earlier, from];
  const named = (name: string) => within.find((stage) => stage.name === name)?.name;
  const maker =
    [...earlier, from].findLast(({ access }) => access === "write") ??
    [...earlier, from].findLast(({ skill }) => skill);
  const mender = maker?.name ?? PERSON;

  function routeOf(type: FailureType): string {
    switch (type) {
      case "requirement":
        return from.name === "clarify" ? PERSON : (named("clarify") ?? PERSON);
      case "design":
        return named("design") ?? mender;
      case "review":
      case "test":
      case "integrity":
      case "scope":
        return mender;
      case "incomplete":
        return from.skill && from.role !== "auditor" ? from.name : mender;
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
