import { describe, expect, test } from "vitest";
import { builtIn, REVIEWED, TaskLog, TO_ACCEPT } from "../../test/values/task-log.ts";

const beforeReview = () => new TaskLog(builtIn("feature")).complete(...TO_ACCEPT.slice(0, -1));

test("a failure says its cause, what it undoes and what comes next", () => {
  const log = new TaskLog(builtIn("feature")).complete("clarify", "locate", "design", "approach", "environment");

  expect(log.fail("implement", "requirement", { cause: "add or subtract?" }).failure).toMatchObject({
    cause: "add or subtract?",
    route: "clarify",
    impact: "clarify, locate, design, approach, environment must pass again; the work is kept",
    next: "clarify goes next, in a fresh context: attempt 2 of 5.",
  });
  expect(log.next()).toBe("attempt clarify");
});

test.each([
  ["review", "implement", 5],
  ["design", "design", 2],
  ["agent", "review", 7],
])("a reviewer's %s failure reopens %s and what needs it, and nothing above", (type, route, kept) => {
  const log = beforeReview().fail("review", type);

  expect(log.failure.route).toBe(route);
  expect(log.passed).toEqual(TO_ACCEPT.slice(0, kept));
});

test("a stage that has had its attempts fails the task, and only --retry gives it more", () => {
  const log = new TaskLog(REVIEWED, { limits: { attempts: 2 } });
  expect(log.fail("implement", "test").next()).toBe("attempt implement");

  expect(log.edit(2).fail("implement", "test").failure).toMatchObject({
    halts: "failed",
    next: "implement has had its 2 attempts. `holdstrue run t0000000 --retry` gives it more.",
  });
  expect(log.start().next()).toBe("stop");
  expect(log.start({ retry: true }).next()).toBe("attempt implement");
});

test("a failure with the budget used up fails the task", () => {
  const log = new TaskLog(REVIEWED, { limits: { cost: 1 } }).attempt("implement", { cost: 1 });

  expect(log.fail("implement", "test").failure).toMatchObject({
    halts: "failed",
    next: expect.stringContaining("budget"),
  });
});

test("an unclear request waits for a person where no stage clarifies, and their correction lets it go on", () => {
  const log = new TaskLog(REVIEWED).fail("implement", "requirement");

  expect(log.failure).toMatchObject({ halts: "waiting", next: expect.stringContaining("task amend") });
  expect(log.next()).toBe("stop");
  expect(log.amend("Add").next()).toBe("attempt implement");
});

test("a stage aside runs when a failure is routed to it, and then the stage that failed runs again", () => {
  const log = new TaskLog(`stages:
  implement: { skill: implement, exit: diff, routes: { test: mend } }
  mend: { skill: implement, aside: true, attempts: 1, exit: checks }`);

  expect(log.attempt("implement").fail("implement", "test").next()).toBe("attempt mend");
  expect(log.complete("mend").next()).toBe("attempt implement");
  expect(log.edit(2).fail("implement", "test").failure).toMatchObject({ route: "mend", halts: "failed" });
});

describe("the same failure on the same files", () => {
  test("is no progress the second time, and waits for a person the third", () => {
    const log = new TaskLog(REVIEWED).fail("implement", "test");

    expect(log.fail("implement", "test").failure.cause).toBe("the same failure on the same files: a test fault");
    expect([log.failure.type, log.next()]).toEqual(["stalled", "attempt implement"]);
    expect(log.fail("implement", "test").failure).toMatchObject({ type: "stalled", halts: "waiting" });
  });

  test("is known by its sign, whatever its words, and is new on other files", () => {
    const log = new TaskLog(REVIEWED).fail("implement", "test", { cause: "in 3 s", sign: "sum" });

    expect(log.fail("implement", "test", { cause: "in 4 s", sign: "sum" }).failure.type).toBe("stalled");
    expect(log.edit(2).fail("implement", "test", { sign: "sum" }).failure.type).toBe("test");
  });

  test.each([
    ["rethink", { route: "rethink" }, "attempt rethink"],
    ["person", { route: "implement", halts: "waiting" }, "stop"],
  ])("goes where the workflow routes no progress: %s", (route, failure, step) => {
    const log = new TaskLog(`stages:
  rethink: { skill: design, access: read, exit: { report: { required: [plan] } } }
  implement: { skill: implement, exit: diff, routes: { stalled: ${route} } }`);

    expect(log.complete("rethink").fail("implement", "test").failure.route).toBe("implement");
    expect(log.fail("implement", "test").failure).toMatchObject(failure);
    expect(log.next()).toBe(step);
  });
});

describe("an environment that is down", () => {
  function downFor(count, fault) {
    const log = new TaskLog(REVIEWED, { limits: { attempts: 1, backoff: 200 } }).attempt("implement");
    for (let outage = 0; outage < count; outage++) log.fail("implement", "environment", fault);
    return log;
  }

  test("costs no attempt, and is waited for twice as long each time", () => {
    expect([1, 2, 6].map((count) => downFor(count).failure.delay)).toEqual([200, 400, 6400]);
    expect(downFor(6).task.halt).toBeUndefined();
  });

  test("waits for a person in the end, or at once if it lasts, and a plain run goes on with the same work", () => {
    for (const log of [downFor(7), downFor(1, { lasting: true })]) {
      expect([log.failure.halts, log.next()]).toEqual(["waiting", "stop"]);
      expect(log.start().next()).toBe("judge implement");
    }
  });

  test("by a guess from a check's output is handed to the agent with --retry", () => {
    const log = downFor(7, { guessed: true });

    expect(log.failure.next).toContain("--retry");
    expect(log.start({ retry: true }).next()).toBe("attempt implement");
  });

  test("sends the task through the stage that looks at the environment, and undoes nothing", () => {
    const log = beforeReview().fail("review", "environment").start();

    expect(log.next()).toBe("judge environment");
    expect(log.passed).toEqual(TO_ACCEPT.slice(0, -1));
    expect(log.complete("environment").next()).toBe("judge review");
  });
});

describe("a provider that turns the agent away", () => {
  const designed = () =>
    new TaskLog(builtIn("feature")).complete("clarify", "locate", "design", "approach", "environment");
  const refuse = (log, fault) =>
    log
      .attempt("implement", { fault: { type: "environment", cause: "no", ...fault } })
      .fail("implement", "environment", fault);

  test("is waited for until the time that it states, in parts, with no attempt used and no other stage", () => {
    const log = designed();
    const until = log.now + 5 * 3_600_000;
    for (let count = 0; count < 10; count++) refuse(log, { refused: "usage", until });

    expect(log.failure).toMatchObject({ route: "implement", next: expect.stringContaining("that the host states") });
    expect(log.step()).toEqual({ kind: "wait", until: log.now + 300_000 });
    expect(log.step({ now: until - 1 })).toEqual({ kind: "wait", until });
    expect(log.next({ now: until })).toBe("attempt implement");
    expect(log.fail("implement", "test").failure.next).toContain("attempt 2 of 5");
  });

  test.each([
    ["rate", 12, 1.5],
    ["usage", 60, 25.5],
  ])(
    "for %s with no time is asked %i more times, over %d hours, and as often after a person's run",
    (refused, tries, hours) => {
      const log = designed();
      const delays = [];
      while (!refuse(log, { refused }).failure.halts) delays.push(log.failure.delay);

      expect(delays).toHaveLength(tries);
      expect(delays.reduce((sum, delay) => sum + delay) / 3_600_000).toBeCloseTo(hours, 0);
      expect(refuse(log.start(), { refused }).failure.delay).toBe(2000);
    },
  );

  test.each([
    ["credit", "Add credit"],
    ["login", "Log in"],
  ])("for %s waits for a person at once", (refused, remedy) => {
    const log = refuse(designed(), { refused, lasting: true });

    expect(log.failure).toMatchObject({ halts: "waiting", next: expect.stringContaining(remedy) });
    expect(log.start().next()).toBe("attempt implement");
  });
});
