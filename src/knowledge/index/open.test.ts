import { mkdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sliceable } from "../../../test/kit/slices.ts";
import { Database } from "../../store/database.ts";
import { withIndex } from "./open.ts";
import { IndexStore } from "./store.ts";

const FILES = { "a.ts": "export const one = 1;\n", "b.ts": 'import { one } from "./a";\none;\n' };
const REFERENCES = ["b.ts:1", "b.ts:2"];

async function countParsed(repo) {
  let count = 0;
  await withIndex(
    repo,
    async () => {},
    (_, total) => {
      count = total;
    },
  );
  return count;
}

test("parses each content once, for all worktrees, and sees an edit that keeps the size and the time", async () => {
  const repo = sliceable(FILES);
  expect((await Promise.all([countParsed(repo.repoAt()), countParsed(repo.repoAt())])).sort()).toEqual([0, 2]);

  repo.sh("git worktree add -q ../linked");
  expect(await countParsed(repo.repoAt(join(repo.base, "linked")))).toBe(0);

  const { atime, mtime } = statSync(repo.path("b.ts"));
  repo.write("b.ts", FILES["b.ts"].replace("\none", "\ntwo"));
  utimesSync(repo.path("b.ts"), atime, mtime);
  expect(await countParsed(repo.repoAt())).toBe(1);
  expect(await repo.referencesTo("one")).toEqual(["b.ts:1"]);
});

const altering = (sql) => (path) => {
  const database = new Database(path);
  database.exec(sql);
  database.close();
};

test.each([
  ["is no database", (path) => writeFileSync(path, "junk".repeat(2000))],
  ["has another format", altering("UPDATE format SET name = 'other'; UPDATE entries SET body = '{}'")],
  ["has a damaged entry", altering("UPDATE entries SET body = '{'")],
  [
    "cannot be written",
    (path) => {
      IndexStore.discard(path);
      mkdirSync(path);
    },
  ],
])("still answers when the index %s", async (_, damage) => {
  const repo = sliceable(FILES);
  await countParsed(repo.repoAt());
  damage(join(repo.store, "index.db"));

  expect(await repo.referencesTo("one")).toEqual(REFERENCES);
});

test("answers when nothing can be kept at all", async () => {
  const repo = sliceable({ ...FILES, ".holdstrue/inbox": "" });
  writeFileSync(repo.store, "");

  expect(await repo.referencesTo("one")).toEqual(REFERENCES);
});

test("keeps a bounded number of entries that the worktree does not need", async () => {
  const repo = sliceable(FILES);
  await countParsed(repo.repoAt());
  const store = new IndexStore(join(repo.store, "index.db"));
  store.add(Array.from({ length: 1200 }, (_, index) => ({ key: `old ${index}` })));

  expect(await countParsed(repo.repoAt())).toBe(0);
  expect(store.rows()).toHaveLength(1002);
  store.close();
});

test("reads any encoding and path alike, and nothing ignored, linked, huge, minified or binary", async () => {
  const user = (from) => `// café\nimport { one } from "${from}";\none;\n`;
  const repo = sliceable({
    ".gitignore": "ignored.ts\n",
    "a.ts": FILES["a.ts"],
    "bom.ts": `\ufeff${user("./a").replaceAll("\n", "\r\n")}`,
    "latin.ts": Buffer.from(user("./a"), "latin1"),
    "wide.ts": Buffer.from(`\ufeff${user("./a")}`, "utf16le"),
    "订单 x/用.ts": user("../a"),
    "ignored.ts": user("./a"),
    "huge.ts": user("./a") + "//\n".repeat(400_000),
    "packed.js": user("./a") + "one;".repeat(5000),
    "binary.ts": `${user("./a")}\0`,
    "moved/c.ts": user("../a"),
  });
  repo.sh("mv moved ../outside && ln -s ../outside moved");
  symlinkSync("../outside/c.ts", repo.path("link.ts"));

  expect(await repo.referencesTo("one")).toEqual(
    ["bom.ts", "latin.ts", "wide.ts", "订单 x/用.ts"].flatMap((path) => [`${path}:2`, `${path}:3`]),
  );
  expect(await repo.text("one")).toMatch(
    /Not read, as too large, binary or minified: \d source files \(binary.ts, huge.ts/,
  );
});
