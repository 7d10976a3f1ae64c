import { estimateTokenCount } from "tokenx";
import { afterAll, describe, expect, test } from "vitest";
import { lines } from "../../../test/kit/repository.ts";
import { placeOf, sliceable } from "../../../test/kit/slices.ts";
import { impactOf } from "../impact.ts";
import { sliceText } from "../slice-text.ts";

const SHOP = {
  ".gitignore": "secret.ts\n",
  ".holdstrue/knowledge.yaml": `use_cases:
  refund: { entries: ["web/routes.ts#postRefund"] }
  health: { entries: ["web/routes.ts#getHealth"] }
contracts:
  - { kind: database, path: db }
`,
  "db/schema.sql": "CREATE TABLE refunds (\n  id int,\n  refund_amount int\n);\nCREATE TABLE users (\n  id int\n);\n",
  "proto/refund.proto": 'syntax = "proto3";\nmessage RefundRequest {\n  int64 refund_amount = 1;\n}\n',
  "web/refund.ts": `import { LIMIT } from "./limits";
export interface Refund {
  id: number;
  refundAmount: number;
}
export function isAllowed(refund: Refund) {
  return refund.refundAmount < LIMIT;
}
export function unrelated() {
  return 1;
}
`,
  "web/limits.ts": "export const LIMIT = 100;\n",
  "web/routes.ts": `import { isAllowed } from "./refund";
export const postRefund = (body) => isAllowed(body);
export const getHealth = () => "ok";
`,
  "web/refund.test.ts": 'import { isAllowed } from "./refund";\nisAllowed({ id: 1, refundAmount: 5 });\n',
  "web/chart.ts": "export function draw() {\n  const refundAmount = 3;\n  return refundAmount;\n}\n",
  "ledger/entry.go": "package ledger\ntype Entry struct {\n\tRefundAmount int\n}\n",
  "ledger/entry_test.go": "package ledger\nfunc TestEntry() { _ = Entry{RefundAmount: 1} }\n",
  "legacy/Report.java": "class Report {\n  int monthlyTotal() {\n    return 1;\n  }\n}\n",
  "legacy/Main.java": "class Main {\n  int total = new Report().monthlyTotal();\n}\n",
};

const pathsOf = (items) => items.map(({ path }) => path).sort();
const namesOf = (items) => items.map(({ name }) => name);

describe("in a repository that does not change", () => {
  const repo = sliceable(SHOP, { cleanUp: afterAll });

  test.each(["refund_amount", "refundAmount", "Refund.refundAmount", "db/schema.sql:3"])(
    "K1: %s has the column, the protobuf field and both services, with their tests and no unrelated local",
    async (target) => {
      const { references, tests, contracts, useCases } = await repo.slice(target);
      const sure = references.filter(({ match }) => match === "binding" || match === "contract");

      expect(sure.map(({ path, line }) => `${path}:${line}`).sort()).toEqual([
        "db/schema.sql:3",
        "ledger/entry.go:3",
        "ledger/entry_test.go:2",
        "proto/refund.proto:3",
        "web/refund.test.ts:2",
        "web/refund.ts:4",
        "web/refund.ts:7",
      ]);
      expect(references.filter((each) => !sure.includes(each)).map(placeOf)).toEqual([
        "web/chart.ts:2 name",
        "web/chart.ts:3 name",
      ]);
      expect(pathsOf(tests)).toEqual(["ledger/entry_test.go", "web/refund.test.ts"]);
      expect(pathsOf(contracts)).toEqual(["db/schema.sql", "proto/refund.proto"]);
      expect(namesOf(useCases)).toEqual(["refund"]);
    },
  );

  test("a field of one word meets only the column of its own table", async () => {
    expect(namesOf((await repo.slice("Refund.id")).symbols)).toEqual(["Refund.id", "refunds.id"]);
  });

  test("traces both ways, as far as it is asked to", async () => {
    expect(namesOf((await repo.slice("LIMIT", { depth: 1 })).useCases)).toEqual([]);
    expect(namesOf((await repo.slice("LIMIT", { depth: 2 })).useCases)).toEqual(["refund"]);
    expect(namesOf((await repo.slice("postRefund", { depth: 1 })).backward)).toEqual(["isAllowed"]);
    expect(await repo.text("web/refund.ts:7")).toMatchInlineSnapshot(`
      "Symbols:
        web/refund.ts:6-8 function isAllowed
      Contracts:
        db/schema.sql (database: refunds.refund_amount) [by contract]
        proto/refund.proto (protobuf: RefundRequest.refund_amount) [by contract]
      Use cases:
        refund
      Tests:
        web/refund.test.ts
      Affects:
        web/refund.test.ts:1: import { isAllowed } from "./refund";
        web/refund.test.ts:2: isAllowed({ id: 1, refundAmount: 5 });
        web/routes.ts:1: import { isAllowed } from "./refund";
        web/routes.ts:2 in postRefund: export const postRefund = (body) => isAllowed(body);
      Depends on:
        web/limits.ts:1 variable LIMIT
        web/refund.ts:2-5 interface Refund
        web/refund.ts:4 field Refund.refundAmount
        db/schema.sql:3 column refunds.refund_amount [by contract]
        proto/refund.proto:3 field RefundRequest.refund_amount [by contract]"
    `);
  });

  test("searches other languages as text, and says so", async () => {
    expect((await repo.slice("legacy/Report.java:3")).references.map(placeOf)).toEqual([
      "legacy/Report.java:2 text",
      "legacy/Main.java:2 text",
    ]);
  });

  test("takes a file, a folder, and a path from a subfolder", async () => {
    const fromWeb = async (written) => (await repo.answer({ written, cwd: repo.path("web") })).slice;

    expect(namesOf((await fromWeb("limits.ts")).symbols)).toEqual(["LIMIT"]);
    expect(namesOf((await fromWeb("web/limits.ts:1:14")).symbols)).toEqual(["LIMIT"]);
    expect((await fromWeb("../ledger")).files).toEqual(["ledger/entry.go", "ledger/entry_test.go"]);
  });

  test("suggests names for an unknown symbol", async () => {
    expect(await repo.text("isAlowed")).toBe('Nothing is named "isAlowed". Did you mean isAllowed?');
    expect(await repo.text("Refund.RefundAmount")).toContain("field Refund.refundAmount");
    expect(await repo.text("Order.isAllowed")).toContain("Did you mean web/refund.ts:isAllowed?");
  });

  test.each([
    ["web/limits.ts:9", "web/limits.ts:9 is not in the file, which has 1 line."],
    ["limits.ts", "There is no file limits.ts. Did you mean web/limits.ts?"],
    ["../home/.gitconfig", "../home/.gitconfig is outside the repository."],
  ])("refuses %s", async (target, message) => {
    await expect(repo.slice(target)).rejects.toThrow(message);
  });

  test("gives the impact and the text of patterns, and skips what is not there", async () => {
    expect(await impactOf(repo.repoAt(), { paths: ["web/lim*.ts", "web/new.ts"] })).toEqual({
      files: ["web/limits.ts", "web/refund.test.ts", "web/refund.ts", "web/routes.ts"],
      contracts: [],
      useCases: ["refund"],
      tests: ["web/refund.test.ts"],
    });
    expect(await sliceText(repo.repoAt(), { paths: ["web/refund.ts:10"] }, { budget: 100 })).toBe(
      "Symbols:\n  web/refund.ts:9-11 function unrelated",
    );
    expect(await sliceText(repo.repoAt(), { paths: ["web/new.ts"] }, { budget: 100 })).toBe("");
  });
});

test("a diff starts from what was edited, added, removed and deleted, and not from comments", async () => {
  const repo = sliceable(SHOP);
  repo.write("web/routes.ts", `// Routes.\n${SHOP["web/routes.ts"].replace('"ok"', '"fine"')}`);
  repo.write("web/refund.ts", SHOP["web/refund.ts"].replace("isAllowed", "mayRefund"));
  repo.write("web/new.ts", "export const fresh = 1;\n");
  repo.write("secret.ts", "export const hidden = 1;\n");
  repo.sh("rm web/limits.ts");
  const { symbols, references, files } = await repo.diff();

  expect(files).toEqual(["web/limits.ts", "web/new.ts", "web/refund.ts", "web/routes.ts"]);
  expect(symbols.map(({ name, removed }) => (removed ? `-${name}` : name)).sort()).toEqual([
    "-LIMIT",
    "-isAllowed",
    "fresh",
    "getHealth",
    "mayRefund",
  ]);
  expect(references.map(placeOf)).toEqual(
    expect.arrayContaining(["web/routes.ts:3", "web/refund.test.ts:2", "web/refund.ts:7"]),
  );
});

test("a diff sees a caller that is left behind in the same file, and code that starts like a comment", async () => {
  const kept = "const RATE = 2;\nexport function total() {\n  return helper()\n    * RATE;\n}\n";
  const repo = sliceable({ "a.ts": `function helper() {}\n${kept}`, "b.ts": kept });
  repo.write("a.ts", kept);
  repo.write("b.ts", kept.replace("* RATE", "* RATE * 2"));
  const { symbols, references } = await repo.diff();

  expect(symbols.map(({ path, name }) => `${path} ${name}`)).toEqual(["a.ts helper", "b.ts total"]);
  expect(references.map(placeOf)).toContain("a.ts:3 name");
});

test("the impact of a diff is part of the impact of its file, whichever line goes", async () => {
  const repo = sliceable(SHOP);
  const diffFrom = repo.sh("git rev-parse HEAD").trim();
  const original = SHOP["web/refund.ts"].split("\n");
  const sizes = new Set();

  for (const gone of [0, 3, 5, 6, 9]) {
    repo.write("web/refund.ts", original.toSpliced(gone, 1).join("\n"));
    const [part, whole] = [
      await impactOf(repo.repoAt(), { diffFrom }),
      await impactOf(repo.repoAt(), { paths: ["web/refund.ts"] }),
    ];
    for (const key of Object.keys(part)) expect(whole[key]).toEqual(expect.arrayContaining(part[key]));
    sizes.add(part.files.length);
  }
  expect(sizes.size).toBeGreaterThan(1);
});

test("an event leads from the code that sends it to the code that takes it", async () => {
  const repo = sliceable({
    "a/send.ts":
      'import { Kafka } from "kafkajs";\nexport function announce(producer) {\n  producer.send({ topic: "order.paid" });\n}\n',
    "b/take.ts":
      'import { Kafka } from "kafkajs";\nexport function listen(consumer) {\n  consumer.subscribe({ topic: "order.paid" });\n}\n',
  });

  expect(await repo.referencesTo("announce")).toEqual(["b/take.ts:3 contract"]);
});

test("the budget keeps whole items, nearest first, says what it left out, and shows no secret", async () => {
  const repo = sliceable({
    "a.ts": `export function base(key?: string) {}\nexport const login = () => base("ghp_${"a1".repeat(18)}");\n`,
    "b.ts": `import { base } from "./a";\n${lines(40, (line) => `export const near${line} = () => base();`)}`,
    "c.ts": 'import { near1 } from "./b";\nexport const far = () => near1();\n',
  });
  const [whole, cut] = [await repo.text("base"), await repo.text("base", { budget: 200 })];

  expect(whole).toContain("in far");
  expect(whole).toContain('base("[redacted]")');
  expect(estimateTokenCount(cut)).toBeLessThanOrEqual(200);
  expect(cut).toMatch(/in near1:[\s\S]*\nLeft out to fit 200 tokens: \d+ of 43 affected lines\.$/);
  expect(cut).not.toContain("in far");
  expect(whole.split("\n")).toEqual(expect.arrayContaining(cut.split("\n").slice(0, -1)));
});

test("K1: a field meets its column through a tag or a mapping, and through accessors", async () => {
  const repo = sliceable({
    "db/schema.sql": SHOP["db/schema.sql"],
    "a.go": 'package a\ntype Row struct {\n\tSum int `db:"refund_amount,omitempty"`\n}\nvar _ = Row{}.Sum\n',
    "b.py": 'class Row:\n    total = Field(alias="refundAmount")\n    note = Field("refund_amount")\nRow().total\n',
    "c.ts": 'class Row {\n  @Column({ name: "refund_amount" })\n  paid = 0;\n}\nnew Row().paid;\n',
    "D.java": "class D {\n  int all = row.getRefundAmount();\n}\n",
  });

  expect(await repo.referencesTo("refunds.refund_amount")).toEqual(
    expect.arrayContaining(["a.go:5 contract", "b.py:4 contract", "c.ts:5 contract", "D.java:2 text"]),
  );
  expect(namesOf((await repo.slice("Row.Sum")).symbols).sort()).toEqual([
    "Row.Sum",
    "Row.paid",
    "Row.total",
    "refunds.refund_amount",
  ]);
});

test("a method's decorators are part of the method", async () => {
  const repo = sliceable({
    "a.ts": "function Guard() {}\nclass Api {\n  @Guard()\n  // Why.\n  @Get()\n  list() {}\n  other() {}\n}\n",
  });

  expect((await repo.slice("Guard")).forward.map((item) => item.in)).toEqual(["Api.list"]);
  expect(namesOf((await repo.slice("Api.list")).backward)).toEqual(["Guard"]);
  expect(namesOf((await repo.slice("Api.other")).backward)).toEqual([]);
});

test("plan pages are no part of a diff", async () => {
  const repo = sliceable({ ...SHOP, ".holdstrue/plans/active/a.md": "a\n" });
  const diffFrom = repo.sh("git rev-parse HEAD").trim();
  repo.sh("rm .holdstrue/plans/active/a.md");
  repo.write(".holdstrue/plans/completed/a.md", "a\n");
  repo.write(".holdstrue/skills/design.md", "a\n");

  expect((await repo.diff()).files).toEqual([".holdstrue/skills/design.md"]);
  expect((await impactOf(repo.repoAt(), { diffFrom })).files).toEqual([".holdstrue/skills/design.md"]);
});
