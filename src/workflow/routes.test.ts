import { expect, test } from "vitest";
import { builtIn, REVIEWED, TaskLog } from "../../test/values/task-log.ts";
import { stagesOnContracts } from "./routes.ts";

test("each type of failure has a route by default", () => {
  expect(new TaskLog(builtIn("feature")).stage("review").routes).toEqual({
    requirement: "clarify",
    design: "design",
    review: "implement",
    test: "implement",
    integrity: "implement",
    scope: "implement",
    incomplete: "implement",
    conflict: "implement",
    environment: "environment",
    exhausted: "review",
    stalled: "review",
    agent: "review",
  });
});

test.each([
  ["the stage that clarifies asks a person", "feature", "clarify", "requirement", "person"],
  ["a tester's failing test goes to the executor", "feature", "test", "test", "implement"],
  ["a writer mends its own scope", "feature", "test", "scope", "test"],
  ["an agent completes its own report", "feature", "locate", "incomplete", "locate"],
  ["no route leads forward to a design", "feature", "locate", "design", "locate"],
  ["no route leads forward to the environment", "feature", "design", "environment", "design"],
  ["a feature's failure stays with its feature", "build", "audit", "test", "implement"],
  ["after the features, a stage aside mends", "build", "finish", "test", "mend"],
  ["the workflow's own route wins", "build", "implement", "design", "propose"],
])("%s", (_, workflow, stage, type, route) => {
  expect(new TaskLog(builtIn(workflow)).stage(stage).routes[type]).toBe(route);
});

test("a changed contract reopens the design, or the work itself where there is none", () => {
  expect(stagesOnContracts(new TaskLog(builtIn("feature")).task.contract)).toEqual(["design"]);
  expect(stagesOnContracts(new TaskLog(REVIEWED).task.contract)).toEqual(["implement"]);
});
