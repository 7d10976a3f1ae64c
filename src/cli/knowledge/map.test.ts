import { chmodSync, lstatSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";
import { KNOWLEDGE_FILE, readKnowledge } from "../../knowledge/root.ts";
import { check, confirm, update } from "./map.ts";

const PERSON = { kind: "person" };
const TABLE = "CREATE TABLE orders (id int);\n";
const MESSAGE = "message Refund { int64 refund_amount = 1; }\n";
const REFUND = "export function refundOrder() {}\nexport class Refunds { create() {} }\n";
const SHOP = {
  ".gitignore": "dist/\n",
  "package.json": JSON.stringify({ workspaces: ["services/*"], scripts: { test: "node --test" } }),
  "services/billing/package.json": JSON.stringify({ bin: "dist/refund.js", dependencies: { express: "5" } }),
  "services/billing/src/refund.ts": REFUND,
  "services/mail/go.mod": "module example.com/mail\nrequire github.com/jackc/pgx/v5 v5.0.0\n",
  "services/mail/main.go": "package main\n\nfunc main() {\n\tdb.BeginTx(ctx, nil)\n}\n",
  "db/migrations/1/up.sql": TABLE,
  "proto/refund.proto": MESSAGE,
  "test/schema.sql": TABLE,
};

function mapped(files = SHOP) {
  const repo = repository(files);
  update(repo.root);
  return Object.assign(repo, {
    replace: (file, old, fresh) => repo.write(file, repo.read(file).replace(old, fresh)),
    contracts: () => readKnowledge(repo.root).contracts.map(({ path }) => path),
    problems: async () => (await check(repo.root)).lines.filter((line) => /^\S+:\d+: /.test(line)),
  });
}

test("uninstall leaves the block, and says so", () => {
  const repo = mapped();
  const before = repo.read("AGENTS.md");

  expect(repo.holdstrue(["uninstall"]).stdout).toContain("Kept AGENTS.md, whose block");
  expect(repo.read("AGENTS.md")).toBe(before);
});

test("map drafts the root and the trunk, and tells agents where to look", () => {
  const repo = mapped();

  expect(repo.read(KNOWLEDGE_FILE)).toMatchSnapshot();
  expect(repo.read("AGENTS.md")).toMatchSnapshot();
  expect(update(repo.root).data).toEqual({ written: [], added: [], unconfirmed: 7 });
});

test("K2: map --check names an entry point that was renamed, and exits 1", () => {
  const repo = mapped();
  repo.replace(KNOWLEDGE_FILE, "use_cases:", "use_cases:\n  refund: services/billing/src/refund.ts#refundOrder");
  expect(repo.holdstrue(["map", "--check"]).status).toBe(0);

  repo.replace("services/billing/src/refund.ts", "refundOrder() {}", "returnOrder() {} // was refundOrder");
  const before = repo.sh("git status --porcelain --ignored; ls .git");
  const { status, stdout } = repo.holdstrue(["map", "--check", "--json"]);

  expect(status).toBe(1);
  expect(JSON.parse(stdout).problems).toEqual([
    { kind: "symbol", file: KNOWLEDGE_FILE, line: 11, message: expect.stringContaining("starts at refundOrder") },
  ]);
  expect(repo.sh("git status --porcelain --ignored; ls .git")).toBe(before);
});

test("a second map adds what is new, and brings back nothing that was deleted or rewritten", () => {
  const repo = mapped();
  repo.replace(KNOWLEDGE_FILE, /.*(kind: protobuf|mail: \{ folders).*\n/g, "");
  repo.replace(KNOWLEDGE_FILE, /run billing.*/, "refund: services/billing  # ours");
  const kept = repo.read(KNOWLEDGE_FILE);
  repo.write("db/migrations/2/up.sql", TABLE);
  expect(update(repo.root).data.written).toEqual(["AGENTS.md"]);

  repo.write("proto/a.proto", MESSAGE);
  repo.write("proto/b.proto", MESSAGE);
  expect(update(repo.root).data.added.map(({ name }) => name)).toEqual(["proto/a.proto", "proto/b.proto"]);
  const without = (text) => text.replace(/.*(proto\/[ab]|drafted:).*\n/g, "");
  expect(without(repo.read(KNOWLEDGE_FILE))).toBe(without(kept));
});

test("both files stay short in a large project", () => {
  const many = Array.from({ length: 40 }, (_, index) => [
    [`packages/p${index}/package.json`, "{}"],
    [`packages/p${index}/index.js`, "db.$transaction(work);"],
    [`db/migrations/${index}.sql`, TABLE],
    [`legacy/${index}.proto`, MESSAGE],
  ]);
  const repo = mapped({ ...Object.fromEntries(many.flat()), [KNOWLEDGE_FILE]: "ignore: legacy\n" });

  expect(readKnowledge(repo.root).services.map(({ folders }) => folders)).toEqual([["packages"]]);
  expect(repo.contracts()).toEqual(["db/migrations", "packages"]);

  const forty = (line) => Array.from({ length: 40 }, (_, index) => line(index)).join("");
  repo.replace(KNOWLEDGE_FILE, "services:", `services:${forty((index) => `\n  p${index}: packages/p${index}`)}`);
  repo.write(".holdstrue/config.yaml", `checks:${forty((index) => `\n  c${index}: |\n    make\n    make test`)}`);
  update(repo.root);
  expect(repo.read("AGENTS.md").trimEnd().split("\n")).toHaveLength(35);
  expect(repo.read("AGENTS.md")).toContain("- `holdstrue check c4`\n- And 35 more.\n");
});

test("a person confirms drafts by name or all at once, and an agent cannot", () => {
  const repo = mapped();
  const drafted = repo.read(KNOWLEDGE_FILE);

  expect(repo.holdstrue(["map", "--confirm"], { env: { CLAUDECODE: "1" } })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("An agent's shell cannot confirm"),
  });
  expect(() => confirm(repo.root, ["billing", "biling"], PERSON)).toThrow('Did you mean "billing"?');
  expect(confirm(repo.root, ["billing", "./db/migrations/"], PERSON).data.unconfirmed).toBe(5);
  expect(confirm(repo.root, [], PERSON).data.unconfirmed).toBe(0);
  expect(repo.read(KNOWLEDGE_FILE)).toBe(drafted.replaceAll("confirmed: false", "confirmed: true"));
});

test("if either file is damaged, neither is written", () => {
  const repo = repository({ ...SHOP, [KNOWLEDGE_FILE]: "servces: {}\n" });
  expect(() => update(repo.root)).toThrow(`${KNOWLEDGE_FILE}:1: unknown key "servces"`);
  expect(repo.sh("git status --porcelain")).toBe("");

  repo.write(KNOWLEDGE_FILE, "version: 1\n");
  repo.write("AGENTS.md", "<!-- holdstrue: begin -->\nMine.\n");
  expect(() => update(repo.root)).toThrow("AGENTS.md:1: holdstrue's block starts here, but has no end.");
  expect(repo.read(KNOWLEDGE_FILE)).toBe("version: 1\n");
});

test("AGENTS.md is written through a link, but not out of the repository", () => {
  const mine = Buffer.from("Caf\xe9", "latin1");
  const repo = repository({ "CLAUDE.md": mine, "../outside.md": "Mine." });
  chmodSync(repo.path("CLAUDE.md"), 0o600);
  symlinkSync("CLAUDE.md", repo.path("AGENTS.md"));
  update(repo.root);

  expect(lstatSync(repo.path("AGENTS.md")).isSymbolicLink()).toBe(true);
  expect(readFileSync(repo.path("CLAUDE.md"), "latin1")).toMatch(/^Caf\xe9\n\n<!-- holdstrue: begin/);
  expect(statSync(repo.path("CLAUDE.md")).mode & 0o777).toBe(0o600);

  rmSync(repo.path("AGENTS.md"));
  symlinkSync("../outside.md", repo.path("AGENTS.md"));
  expect(() => update(repo.root)).toThrow("leads out of the repository");
  expect(repo.read("../outside.md")).toBe("Mine.");
});

test("one person's config is not in the block, so the check passes on a clean clone", async () => {
  const repo = repository(SHOP);
  repo.write(".holdstrue/config.yaml", "checks:\n  unit: make unit\n");
  repo.write(".git/info/exclude", "/.holdstrue/config.yaml\n");
  update(repo.root);
  repo.sh("git add -A && git commit -qm map && git clone -q . ../clone");
  expect((await check(join(repo.base, "clone"))).exitCode).toBe(0);

  repo.write(".git/info/exclude", "");
  expect((await check(repo.root)).lines[0]).toBe("AGENTS.md:1: holdstrue's block is out of date. Run `holdstrue map`.");
  update(repo.root);
  expect(repo.read("AGENTS.md")).toContain("- `make unit`\n");
});

test("entries that point at nothing are named with their lines", async () => {
  const repo = mapped({
    "src/refund.ts": `${REFUND}export { refundOrder as POST };`,
    "src/Pay.java": "class Pay { void payAll() {} }",
    [KNOWLEDGE_FILE]: `services:
  app:
    folders:
      - src
      - lib
use_cases:
  refund:
    - src/refund.ts#Refunds.create
    - src#POST
    - src/Refund.ts
    - src/Pay.java#payAll
    - src/Pay.java#pay
    - src/refund.ts#Refunds.refundOrder
contracts:
  - { kind: openapi, path: api.yaml }
`,
  });

  expect((await repo.problems()).map((line) => line.slice(KNOWLEDGE_FILE.length).replace(/ Correct.*/, ""))).toEqual([
    ':5: the service "app" names lib, which is not there.',
    ':10: the use case "refund" names src/Refund.ts, which is not there.',
    ':12: the use case "refund" starts at pay, which src/Pay.java does not define.',
    ':13: the use case "refund" starts at Refunds.refundOrder, which src/refund.ts does not define.',
    ":15: the openapi contract names api.yaml, which is not there.",
  ]);
});

test("broken links are named, and ordinary Markdown is left in peace", async () => {
  const repo = mapped({
    ".gitignore": "dist/\r\n\r\n",
    "docs/my guide.md": "# Set-up: `npm` & co\n\nTwice\n---\n## Twice\n<a id='Own'></a>\n",
    "src/a (1).ts": "",
    "AGENTS.md": `# Größe
[a](docs/my%20guide.md#set-up-npm--co) [b](<docs/my guide.md#twice-1>) [c](/docs/ "title") [d](#größe) [e][ref]
[f](<src/a (1).ts#L3>) [g](https://example.com/x) [h](mailto:a@example.com) [i](../../issues) [j](dist/a.html) [p](dist)
\`[k](no.md)\` \\[l](no.md) <!-- <a href="no.md"> --> [m](#how-to-test) [n](docs/my%20guide.md?plain=1#own) [^1]

    [o](no.md)

[ref]: ./docs
[//]: no.md
[^1]: no.md

[gone](docs/gone.md) and
[heading](docs/my%20guide.md#twise) ![image][lost]
<img src="logo.png"> [here](#nowhere)

[lost]: lost.png
`,
  });

  expect(await repo.problems()).toEqual([
    'AGENTS.md:12: the link to "docs/gone.md" is broken: there is no docs/gone.md.',
    'AGENTS.md:13: the link to "docs/my%20guide.md#twise" is broken: docs/my guide.md has no such heading. Did you mean "#twice"?',
    'AGENTS.md:14: the link to "logo.png" is broken: there is no logo.png.',
    'AGENTS.md:14: the link to "#nowhere" is broken: this file has no such heading.',
    'AGENTS.md:16: the link to "lost.png" is broken: there is no lost.png.',
  ]);
});

test("a manual is too long until the project raises the limit", async () => {
  const repo = mapped({ "AGENTS.md": "A rule.\n\n".repeat(150) });
  expect(await repo.problems()).toEqual([]);

  repo.replace("AGENTS.md", /^/, "One more.\n");
  expect(await repo.problems()).toEqual([expect.stringMatching(/^AGENTS.md:300: .*151 lines.* 150\..*max_lines/)]);

  repo.replace(KNOWLEDGE_FILE, /$/, "agents_md: { max_lines: 200, max_characters: 1000 }\n");
  expect(await repo.problems()).toEqual([expect.stringMatching(/1059 characters.* 1000\..*max_characters/)]);
});

test("a project with no map does not pass the check", async () => {
  const { data } = await check(repository().root);
  expect(data.problems.map(({ file }) => file)).toEqual([KNOWLEDGE_FILE, "AGENTS.md"]);
});
