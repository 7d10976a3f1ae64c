import { expect, test } from "vitest";
import { lines, repository } from "../../test/kit/repository.ts";
import { ONE, TWO } from "../../test/vectors/reference.ts";
import { DEFAULT_CONFIG } from "../config/config.ts";
import { openDataDatabase } from "../store/data-database.ts";
import { findWorktree } from "../workspace/repository.ts";
import { writeBatch } from "./batch.ts";
import { adoptFacts, takeBatch, unsharedBatch } from "./exchange.ts";
import { addFact, judgeOne, linkFacts, validateFact } from "./record.ts";
import { allRecords, insertValidation } from "./records.ts";
import { openFactStore } from "./store.ts";

const PERSON = { kind: "person", name: "test" };
const trusting = () => undefined;

function device(repo, signer) {
  const opened = {
    worktree: findWorktree(repo.root),
    home: repo.home,
    config: DEFAULT_CONFIG,
    deadline: Date.now() + 60_000,
  };
  const factStore = () => openFactStore(opened, { mayRun: false, create: true });
  const database = openDataDatabase(repo.store, { create: true });
  return {
    ...repo,
    factStore,
    database,
    add: async (subject, ...evidence) =>
      (await addFact(factStore(), { subject, claim: "It holds.", evidence }, PERSON, repo.root)).fact,
    stateOf: async (fact) => (await judgeOne(factStore(), fact)).state,
    batch: (known = [], doubt = trusting) => unsharedBatch(database, signer, known, doubt),
    take: (bytes, doubt = trusting) => takeBatch(database, bytes, doubt),
  };
}

function clones() {
  const [one, other] = [repository({ "a.ts": lines(20), "b.ts": lines(3), ".gitignore": ".env\n" }), repository()];
  const pull = () => other.sh(`git fetch -q ${one.root} main && git reset -q --hard FETCH_HEAD`);
  pull();
  return { a: device(one, ONE), b: device(other, TWO), pull };
}

test("facts, links and validations travel once, and cited lines are judged by the files here", async () => {
  const { a, b } = clones();
  const base = await a.add("base", "a.ts:10");
  const built = await a.add("built", "b.ts", `fact:${base.id}`);
  await validateFact(a.factStore(), built.id, PERSON);
  const batch = a.batch();
  b.write("a.ts", `// moved down\n${lines(20)}`);

  expect([b.take(batch), b.take(batch)]).toEqual([2, 0]);
  expect(allRecords(b.database).validations).toHaveLength(1);
  expect([a.batch([batch]), b.batch([batch])]).toEqual([undefined, undefined]);
  expect([await b.stateOf(base), await b.stateOf(built)]).toEqual(["current", "verified"]);

  b.write("a.ts", lines(20).replace("compute(10)", "other()"));
  expect([await b.stateOf(base), await b.stateOf(built)]).toEqual(["stale", "stale"]);
});

test("no file's content travels, so a fact on what was never committed is unknown until that is here", async () => {
  const { a, b, pull } = clones();
  a.write(".env", "REGION=nowhere\n");
  a.write("a.ts", `const draft = 1;\n${lines(20)}`);
  const [ignored, draft] = [await a.add("ignored", ".env:1"), await a.add("draft", "a.ts:1")];
  b.take(a.batch());

  expect(a.batch().toString()).not.toMatch(/nowhere|const draft|compute|\\u0001/);
  expect([await b.stateOf(ignored), await b.stateOf(draft)]).toEqual(["unknown", "unknown"]);

  a.sh("git commit -qam draft && echo more >> a.ts && git commit -qam more");
  pull();
  b.write(".env", "REGION=nowhere\n");
  expect([await b.stateOf(ignored), await b.stateOf(draft)]).toEqual(["current", "current"]);

  b.write(".env", "REGION=elsewhere\n");
  expect(await b.stateOf(ignored)).toBe("stale");
});

test("a fact from a task's log is not current without the facts that it rests on, or on lines past the end", async () => {
  const { a, b } = clones();
  const base = await a.add("base", "a.ts:10");
  const built = await a.add("built", "b.ts", `fact:${base.id}`);
  const beyond = { ...base, id: "f000000001", evidence: [{ ...base.evidence[0], range: { from: 50, to: 50 } }] };

  adoptFacts(b.database, [built, built, beyond]);
  expect([await b.stateOf(built), await b.stateOf(beyond)]).toEqual(["unknown", "unknown"]);

  adoptFacts(b.database, [base]);
  expect(await b.stateOf(built)).toBe("current");
});

test("two devices that decide otherwise come to the same states", async () => {
  const { a, b } = clones();
  const [one, other, third] = [await a.add("x", "a.ts:1"), await a.add("x", "a.ts:2"), await a.add("y", "a.ts:3")];
  b.take(a.batch());
  linkFacts(a.factStore(), one.id, "overrides", other.id, PERSON);
  linkFacts(b.factStore(), other.id, "overrides", one.id, PERSON);
  insertValidation(a.database, third.id, { by: PERSON, at: 1, confidence: 1 });
  insertValidation(b.database, third.id, { by: PERSON, at: 2, confidence: 0 });
  b.take(a.batch());
  a.take(b.batch());

  for (const { stateOf } of [a, b])
    expect(await Promise.all([one, other, third].map(stateOf))).toEqual(["archived", "archived", "current"]);
});

test("a batch that is altered, malformed or doubted adds nothing, and does not count as known", async () => {
  const { a, b } = clones();
  const fact = await a.add("base", "a.ts:10");
  const sound = { type: "fact", fact };
  const citing = (evidence) => writeBatch([sound, { type: "fact", fact: { ...fact, evidence: [evidence] } }], ONE);
  const probe = { kind: "probe", name: "up", definition: "", digest: "", output: "" };
  const doubt = (key) => (key === TWO.device ? "Not that one." : undefined);
  const batches = [
    [Buffer.from(a.batch().toString().replace("It holds", "It fails")), "altered after it was signed"],
    [citing({ ...fact.evidence[0], path: "../a.ts" }), "line 3: /fact/evidence/0/path"],
    [citing({ ...probe, run: "true" }), 'unknown key "run"'],
    [writeBatch([sound], TWO), "Not that one."],
    [Buffer.from('{"format":2}\n'), "Upgrade holdstrue"],
    [Buffer.alloc(0), "line 1: it is not JSON"],
  ];

  for (const [bytes, cause] of batches) expect(() => b.take(bytes, doubt)).toThrow(cause);
  expect(allRecords(b.database).facts).toEqual([]);

  const known = batches.map(([bytes]) => bytes);
  expect(b.take(a.batch(known, doubt))).toBe(1);
});
