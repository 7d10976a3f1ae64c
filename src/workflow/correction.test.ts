import { describe, expect, test } from "vitest";
import { builtIn, REVIEWED, TaskLog, TO_ACCEPT } from "../../test/values/task-log.ts";
import { amendmentOf, proposalOf } from "./correction.ts";

const reporting = (more) => `{ skill: implement, access: read, exit: { report: { required: [summary] } }, ${more} }`;
const TRIP = `stages:
  search: ${reporting("uses: [city]")}
  compare: ${reporting("uses: [budget]")}
  details: ${reporting("uses: [passport]")}
  pay: { gate: Pay? }
  void-papers: ${reporting("repairs: passport")}
`;
const trip = () => new TaskLog(TRIP, { constraints: { city: "Oslo", passport: "A1" } });

describe("a correction with a key", () => {
  test("reopens the stages that use it and those that need them, and none above", () => {
    const log = trip().complete("search", "compare", "details");

    expect(amendmentOf(log.task, { budget: "500", city: "Oslo" })).toEqual({
      set: { budget: "500" },
      reopens: ["compare", "details", "pay"],
      first: [],
    });
    expect(log.amend("Cheaper", { budget: "500" }).passed).toEqual(["search"]);
  });

  test("runs its repair first, unless nothing has been attempted", () => {
    const log = trip().complete("search", "compare").attempt("details").amend("New passport", { passport: "B2" });

    expect(log.next()).toBe("attempt void-papers");
    expect(log.complete("void-papers").next()).toBe("attempt details");
    expect(trip().amend("New passport", { passport: "B2" }).next()).toBe("attempt search");
  });

  test.each([
    [{ pasport: "C3" }, 'Did you mean "passport"?'],
    [{ passport: "A1" }, "The task has these values already"],
  ])("is refused for %j", (set, message) => {
    expect(() => amendmentOf(trip().task, set)).toThrow(message);
  });
});

test.each([{}, { weather: "dry" }])("with no stage that clarifies, words with %j reopen every agent's work", (set) => {
  const log = new TaskLog(REVIEWED.replace("stages:\n", "$&  ready: { exit: environment }\n"));

  expect(log.complete("ready", "implement", "review").amend("Keep the name", set).passed).toEqual(["ready"]);
});

describe("the stage that clarifies", () => {
  const feature = () => new TaskLog(builtIn("feature"), { constraints: { details: "mine" } });
  const amended = () =>
    feature()
      .complete(...TO_ACCEPT)
      .ask("accept")
      .amend("I have changed my mind");
  const clarified = (log, set) => log.complete("clarify").add({ type: "proposed", ...proposalOf(log.task, set) });

  test("gets a person's words first, and nothing reopens until it has answered", () => {
    const log = amended();

    expect(log.next()).toBe("attempt clarify");
    expect(log.passed).toEqual(TO_ACCEPT);
  });

  test.each([
    [{ tests: "Cover zero." }, "attempt test"],
    [{ interface: "It takes a list." }, "attempt design"],
    [{}, "attempt locate"],
    [{ unheard: "of" }, "attempt locate"],
  ])("decides by its keys %j what reopens", (set, step) => {
    const log = clarified(amended(), set);

    expect(log.next()).toBe(step);
    expect(log.task.constraints).toEqual({ details: "mine", ...set });
  });

  test("replaces no value of a person's by itself", () => {
    expect(proposalOf(feature().task, { details: "theirs" })).toBeUndefined();
    expect(proposalOf(feature().task, { details: "theirs", tests: "Any." }).set).toEqual({ tests: "Any." });
  });

  test("may replace a value that was set before a person's words, but not one that was set after", () => {
    const proposed = { details: "theirs", tests: "zero" };

    expect(clarified(amended(), proposed).task.constraints).toEqual(proposed);
    expect(clarified(amended().amend("So", { details: "new" }), proposed).task.constraints).toEqual({
      details: "new",
      tests: "zero",
    });
  });
});
