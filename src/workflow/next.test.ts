import { describe, expect, test } from "vitest";
import { builtIn, FEATURES, oid, REVIEWED, TaskLog, TO_ACCEPT } from "../../test/values/task-log.ts";

describe("a stage", () => {
  test("is attempted, judged and committed before the next begins", () => {
    const log = new TaskLog(REVIEWED);

    expect(log.next()).toBe("attempt implement");
    expect(log.attempt("implement").next()).toBe("judge implement");
    expect(log.pass("implement").next()).toBe("commit");
    expect(log.commit().next()).toBe("judge review");
  });

  test("whose attempt ended in a fault fails with that fault", () => {
    const fault = { type: "exhausted", cause: "its 1 s ran out" };

    expect(new TaskLog(REVIEWED).attempt("implement", { fault }).step()).toMatchObject({ kind: "fail", fault });
  });

  test("whose attempt never ended is recovered, even in a cancelled task, and that costs no attempt", () => {
    const log = new TaskLog(REVIEWED, { limits: { attempts: 1 } }).begin("implement");
    expect(log.next()).toBe("recover");

    log.add({ type: "interrupted", stage: "implement", cause: "a crash", time: 1, changed: [] });
    expect(log.next()).toBe("attempt implement");
    expect(log.begin("implement").add({ type: "cancelled" }).next()).toBe("recover");
  });

  test("with no skill is only judged, and the delivery follows the last", () => {
    const log = new TaskLog(REVIEWED).complete("implement", "review");

    expect(log.next()).toBe("judge accept");
    expect(log.complete("accept").next()).toBe("deliver accept");
    log.add({ type: "delivered", commit: oid(9), tree: log.tree, files: [], leftOut: [], findings: [] });
    expect(log.edit(2).next()).toBe("stop");
  });

  test.each([
    ["cost", 1, { cost: 0.6 }],
    ["tokens", 1000, { tokens: 500 }],
    ["time", 20, { time: 10 }],
  ])("gets no attempt once the budget of %s is used up, until a person renews it", (key, limit, spent) => {
    const log = new TaskLog(REVIEWED, { limits: { [key]: limit } });
    const interrupted = { type: "interrupted", stage: "implement", cause: "", time: 0, changed: [], ...spent };

    expect(log.add(interrupted).next()).toBe("attempt implement");
    expect(log.add(interrupted).step().fault.cause).toBe(`the task's budget of ${key} is used up`);
    expect(log.start().next()).toBe("fail implement");
    expect(log.start({ retry: true }).next()).toBe("attempt implement");
  });
});

describe("an auditor", () => {
  const examined = (log) => log.add({ type: "examined", stage: "review", tree: log.tree });

  test("is asked only about files on which the other conditions are met, and its word is for those files alone", () => {
    const log = examined(new TaskLog(REVIEWED).complete("implement"));
    expect(log.next()).toBe("attempt review");
    expect(log.attempt("review").next()).toBe("judge review");

    expect(log.edit(2).next()).toBe("judge review");
    expect(examined(log).next()).toBe("attempt review");
  });

  test("that has refused is not asked again until the files change", () => {
    const log = new TaskLog(REVIEWED).complete("implement").fail("review", "review", { sign: "refused" });
    examined(log.complete("implement"));

    expect(log.step()).toMatchObject({ kind: "fail", fault: { sign: "refused" } });
    expect(examined(log.edit(2)).next()).toBe("attempt review");
  });
});

describe("when the files change", () => {
  test("the first stage that rests on them lapses, and the design and its approval stay", () => {
    const log = new TaskLog(builtIn("feature")).complete(...TO_ACCEPT, "accept").edit(2);
    expect(log.step()).toEqual({ kind: "lapse", stage: "review", cause: "a.txt changed" });

    log.add({ type: "lapsed", stage: "review", cause: "a.txt changed" });
    expect(log.passed).toEqual(TO_ACCEPT.slice(0, -1));
    expect([...log.task.approvals.keys()]).toEqual(["approach"]);
  });

  test("a gate that rests on them lapses, before it is approved or after", () => {
    const atGate = () =>
      new TaskLog("stages:\n  implement: { skill: implement, exit: diff }").complete("implement").ask("delivery");

    expect(atGate().next()).toBe("stop");
    expect(atGate().edit(2).next()).toBe("lapse delivery");
    expect(atGate().approve().next()).toBe("deliver implement");
    expect(atGate().approve().edit(2).next()).toBe("lapse delivery");
  });

  test("again and again, a stage is taken to be in a loop, until the next run", () => {
    const log = new TaskLog(REVIEWED, { limits: { attempts: 1 } }).complete("implement", "review");
    for (const digit of [2, 3, 4]) {
      expect(log.edit(digit).next()).toBe("lapse review");
      log.add({ type: "lapsed", stage: "review", cause: "" }).complete("review");
    }

    expect(log.edit(5).step().fault).toEqual({
      type: "stalled",
      cause: "it keeps reopening, as a.txt changed",
      lasting: true,
    });
    expect(log.start().next()).toBe("lapse review");
  });
});

test("an outage is waited out, unless the clock has been set back or a person runs the task", () => {
  const log = new TaskLog(REVIEWED, { limits: { backoff: 200 } }).attempt("implement").fail("implement", "environment");

  expect(log.step()).toEqual({ kind: "wait", until: log.now + 200 });
  expect(log.next({ now: log.now + 200 })).toBe("judge implement");
  expect(log.next({ now: 0 })).toBe("judge implement");
  expect(log.start().next()).toBe("judge implement");
});

test("a task that lay idle past its lifespan has its conditions judged again, with no new attempt", () => {
  const log = new TaskLog(REVIEWED, { limits: { lifespan: 1000 } }).complete("implement");
  log.now += 1000;
  expect(log.start().next()).toBe("judge review");

  log.now += 1001;
  expect(log.start().next()).toBe("expire");
  expect(log.add({ type: "expired" }).next()).toBe("judge implement");
});

describe("in a forest", () => {
  const arrivals = (...shared) => ({ arrivals: { tip: oid("b"), shared } });

  test("other work is merged only at the delivery, but a changed contract at once, even at a gate", () => {
    const log = new TaskLog(REVIEWED).complete("implement", "review").ask("accept");

    expect(log.next(arrivals())).toBe("stop");
    expect(log.step(arrivals("api.txt"))).toEqual({ kind: "merge", joins: false });
    expect(log.approve().pass("accept").step(arrivals())).toEqual({ kind: "merge", joins: true });
  });

  test("a merge that has begun is finished first", () => {
    expect(new TaskLog(REVIEWED).complete("implement").beginMerge(2).next(arrivals("api.txt"))).toBe("unpack");
  });

  test("a conflict becomes a failure once, and goes to the stage that writes", () => {
    const conflicts = [{ path: "a.txt", cause: "", isMarked: true }];
    const log = new TaskLog(REVIEWED).complete("implement").merge(2, { conflicts, isSame: false });
    const { stage, fault } = log.step();

    expect(fault).toEqual({ type: "conflict", cause: "its work and that of other conflict in a.txt", detail: "a.txt" });
    expect(log.fail(stage.name, "conflict", fault).next()).toBe("attempt implement");
  });
});

describe("features", () => {
  const listed = (workflow = FEATURES) => new TaskLog(workflow).complete("list").list("a", "b");
  const withFirstMarked = () => listed().pick("a").complete("implement").mark("a").commit();

  test("are picked in order, built, marked and committed one by one", () => {
    const log = listed();

    expect(log.next()).toBe("pick a");
    expect(log.pick("a").next()).toBe("attempt implement");
    expect(log.attempt("implement").pass("implement").next()).toBe("mark implement");
    expect(log.mark("a").next()).toBe("commit");
    expect(log.commit().next()).toBe("pick b");
    expect(log.pick("b").complete("implement").mark("b").next()).toBe("deliver implement");
  });

  test("are left to a stage that picks, unless one has regressed", () => {
    const log = listed(
      FEATURES.replace("  implement:", "  manage: { each: feature, skill: manage, access: read, exit: [pick] }\n$&"),
    );
    expect(log.next()).toBe("attempt manage");

    log
      .pick("b")
      .mark("b")
      .commit()
      .add({ type: "regressed", features: ["b"], cause: "" });
    expect(log.next()).toBe("pick b");
    expect(log.pick("b").next()).toBe("attempt implement");
  });

  test("have their marks tested again if the files change between two of them", () => {
    const log = withFirstMarked().edit(2);

    expect(log.next()).toBe("survey implement");
    expect(log.add({ type: "surveyed", tree: log.tree }).next()).toBe("pick b");
    expect(log.pick("b").edit(3).next()).toBe("attempt implement");
  });

  test("that passed before a correction must pass again", () => {
    const log = withFirstMarked().amend("Be brief", { details: "brief" });

    expect(log.task.loop.marks.size).toBe(0);
    expect(log.next()).toBe("pick a");
  });
});
