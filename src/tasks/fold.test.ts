import { describe, expect, test } from "vitest";
import { FEATURES, oid, REVIEWED, TaskLog } from "../../test/values/task-log.ts";
import { foldTask } from "./fold.ts";
import { proofOf } from "./task.ts";

test("attempts and checks add up, and a receipt that is cited twice is paid for once", () => {
  const log = new TaskLog(REVIEWED).attempt("implement", { time: 100, cost: 1, tokens: 7 }).check().check();

  expect(log.task.total).toEqual({ attempts: 1, time: 105, cost: 1, tokens: 7 });
  expect(log.check({ receipt: "second" }).start({ retry: true }).task).toMatchObject({
    total: { time: 110, cost: 1 },
    budget: { time: 0, cost: 0 },
  });
});

test("a receipt is proof only if it passed, on these files, for the check as it is pinned", () => {
  const isProof = (receipt, tree = oid(1)) =>
    proofOf(new TaskLog(REVIEWED).check(receipt).task, "test", tree) !== undefined;

  expect(isProof({})).toBe(true);
  expect([isProof({}, oid(2)), isProof({ holds: false }), isProof({ key: "other" })]).toEqual([false, false, false]);
});

test("new pins leave no receipt or milestone standing, and keep what the agent made", () => {
  const log = new TaskLog(REVIEWED).complete("implement").check().add({ type: "repinned", checks: [] });

  expect([log.task.receipts.size, log.passed, log.next()]).toEqual([0, [], "judge implement"]);
});

test("the files that a stage changed are gathered over its attempts, until it passes", () => {
  const log = new TaskLog(REVIEWED).attempt("implement", { changed: ["a"] }).edit(2);
  log.attempt("implement", { changed: ["b"] });

  expect(log.task.changed.get("implement")).toEqual({ from: oid(1), paths: new Set(["a", "b"]) });
  expect(log.pass("implement").task.changed.size).toBe(0);
});

test("the latest four failures are kept until their stage passes, and an outage only until the next failure", () => {
  const log = new TaskLog(REVIEWED, { limits: { attempts: 9 } });
  for (const cause of "abcd") log.fail("implement", "test", { cause });
  log.fail("implement", "environment").fail("implement", "test", { cause: "e" });

  expect(log.task.troubles.map(({ cause }) => cause)).toEqual([..."bcde"]);
  expect(log.pass("implement").task.troubles).toEqual([]);
});

test("a mark stays only with a feature that is listed again word for word", () => {
  const log = new TaskLog(FEATURES).list("a", "b").mark("a").mark("b");
  const features = [
    { id: "a", description: "Do a" },
    { id: "b", description: "Do more" },
  ];

  expect([...log.add({ type: "listed", features }).task.loop.marks.keys()]).toEqual(["a"]);
});

describe("a merge", () => {
  const accepted = () => new TaskLog(REVIEWED).complete("implement", "review", "accept").check();

  test("that leaves the task's own diff as it was keeps the audit and the approval, but no receipt", () => {
    const log = accepted().merge(2);
    const { base, results, approvals } = log.task;

    expect([base, results.get("review").tree, approvals.get("accept").gate.tree]).toEqual([oid("b"), oid(2), oid(2)]);
    expect(proofOf(log.task, "test", oid(2))).toBeUndefined();
    expect(log.next()).toBe("judge review");
    expect(log.pass("review").task.uncommitted).toEqual([]);
  });

  test("that changes the diff keeps neither", () => {
    expect(accepted().merge(2, { isSame: false }).next()).toBe("lapse review");
  });

  test("that changes a contract reopens the stages that rest on it", () => {
    expect(
      accepted()
        .merge(2, { contracts: ["api.txt"], reopens: ["implement"] })
        .next(),
    ).toBe("attempt implement");
  });

  test("that is abandoned changes nothing", () => {
    const log = accepted().beginMerge(2).add({ type: "merged", strays: [], displaced: [], isAbandoned: true });

    expect([log.task.base, log.task.work, log.next()]).toEqual([oid(0), oid(1), "deliver accept"]);
  });
});

test("events that were rewound stay in the log, and no longer count", () => {
  const log = new TaskLog(REVIEWED).complete("implement");
  const to = log.events.length;
  log.complete("review").add({ type: "cancelled" }).add({ type: "rewound", to });

  expect([log.passed, log.task.cancelled]).toEqual([["implement"], false]);
  expect(log.task.events).toEqual(log.events);
});

test("a log of a later format, or with an unknown event, asks for an upgrade", () => {
  const [created] = new TaskLog(REVIEWED).events;
  const later = { ...created, payload: { ...created.payload, format: 3 } };
  const unknown = { ...created, number: 2, payload: { type: "paused" } };

  expect(() => foldTask("t0000000", [later])).toThrow("Upgrade holdstrue");
  expect(() => foldTask("t0000000", [created, unknown])).toThrow("Upgrade holdstrue");
});
