import fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "../../test/kit/project.ts";
import { lines } from "../../test/kit/repository.ts";
import { validateConfig } from "../config/validate.ts";
import { briefFor } from "../session/asking.ts";
import { openRepo } from "../session/live.ts";
import { findWorktree } from "../workspace/repository.ts";
import { LINK_TYPES } from "./fact.ts";
import { query } from "./query.ts";
import { addFact, keepFact, linkFacts, validateFact } from "./record.ts";
import { insertLink } from "./records.ts";
import { openFactStore } from "./store.ts";

const PERSON = { kind: "person", name: "test" };
const SUBJECTS = ["a", "b", "c", "d", "e"];

function opened() {
  const repo = project({}, { files: { "a.ts": lines(8) } });
  const inRepo = openRepo(findWorktree(repo.root), { home: repo.home, validateConfig }, Date.now() + 600_000);
  return { repo, factStore: () => openFactStore(inRepo, { mayRun: true, create: true }) };
}

/** The rules as they are stated, on whole lines of text, with no care for speed. */
function oracle(facts, links, text) {
  const linked = (type, end, id, other) =>
    links.filter((link) => link.type === type && link[end] === id).map((link) => link[other]);
  const holds = (id) =>
    text.split("\n").includes(facts.get(id).line) && linked("depends_on", "source", id, "target").every(usable);
  const overriders = (id) => linked("overrides", "target", id, "source").flatMap((each) => [each, ...overriders(each)]);
  const isOverridden = (id) =>
    overriders(id).some((each) => holds(each) && (facts.get(each).validated || !facts.get(id).validated));
  const usable = (id) => holds(id) && !isOverridden(id);
  return usable;
}

const pick = fc.nat(999);
const step = fc.tuple(
  fc.constantFrom("add", "add", "add", "link", "link", "link", "edit", "undo", "insert", "validate"),
  pick,
  pick,
  pick,
);

test.each([1, 2, 3, 4, 5, 6])(
  "no query gives a stale or overridden fact, or one that rests on such (seed %i)",
  async (seed) => {
    const { repo, factStore } = opened();
    const [facts, links, texts] = [new Map(), [], [repo.read("a.ts")]];
    let [answered, withheld] = [0, 0];

    for (const [index, [action, x, y, z]] of fc.sample(step, { seed, numRuns: 50, unbiased: true }).entries()) {
      const rows = texts.at(-1).trimEnd().split("\n");
      const [one, other] = [x, y].map((number) => [...facts.keys()][number % facts.size]);
      if (action === "add") {
        const draft = { subject: SUBJECTS[y % 5], claim: `${z % 2}`, evidence: [`a.ts:${(x % rows.length) + 1}`] };
        facts.set((await addFact(factStore(), draft, PERSON, repo.root)).fact.id, {
          line: rows[x % rows.length],
          subject: draft.subject,
        });
      } else if (action === "link" && one) {
        const type = [...LINK_TYPES, "depends_on", "overrides"][z % 7];
        try {
          links.push(linkFacts(factStore(), one, type, other, PERSON));
        } catch (error) {
          expect(error.message).toContain("is refused");
        }
      } else if (action === "validate" && one) {
        facts.get(one).validated ||= !(await validateFact(factStore(), one, PERSON)).refusal;
      } else if (action === "undo" && texts.length > 1) texts.pop();
      else
        texts.push(
          `${rows.toSpliced(x % rows.length, action === "edit" ? 1 : 0, `line of step ${index}`).join("\n")}\n`,
        );
      repo.write("a.ts", texts.at(-1));

      const usable = oracle(facts, links, texts.at(-1));
      for (const subject of SUBJECTS) {
        const { fact, refinements, context, conflicts } = await query(factStore(), subject);
        const given = [fact ?? [], refinements, context, conflicts].flat().map((each) => each.fact.id);
        const own = [...facts].filter(([, each]) => each.subject === subject).map(([id]) => id);

        expect(given.filter((id) => !usable(id))).toEqual([]);
        expect(given.length > 0).toBe(own.some(usable));
        answered += given.length;
        withheld += own.filter((id) => !usable(id)).length;
      }
      if (index % 10 === 9)
        expect((await briefFor(factStore(), PERSON, [], 10_000)).facts.filter(({ fact }) => !usable(fact.id))).toEqual(
          [],
        );
    }
    expect(Math.min(answered, withheld)).toBeGreaterThan(0);
  },
);

test("a chain of any length is followed", async () => {
  const { repo, factStore } = opened();
  const open = factStore();
  let target = (await addFact(open, { subject: "first", claim: "c", evidence: ["a.ts:1"] }, PERSON, repo.root)).fact.id;
  open.database.transaction(() => {
    for (let index = 1; index <= 12_000; index++) {
      const { id } = keepFact(
        open,
        { subject: `${index}`, claim: "c", confidence: 1, creator: PERSON, commit: null },
        { evidence: [], versions: [] },
      );
      insertLink(open.database, { source: id, type: "depends_on", target, by: PERSON, at: 0 });
      target = id;
    }
  });
  repo.write("a.ts", "");

  expect((await query(factStore(), "12000")).stale).toHaveLength(1);
});
