import { expect, test } from "vitest";
import { play } from "../../../test/kit/recording.ts";
import { CUT } from "../recordings/recording.ts";
import { piFormat } from "./recording.ts";

const run = (...rows) => play(piFormat, [{ type: "session", cwd: "/p" }, ...rows]);
const row = (role, content, more) => ({ type: "message", message: { role, content, ...more } });
const use = (name, input, more) => row("assistant", [{ type: "toolCall", id: "t", name, arguments: input }], more);
const result = (text, isError) => row("toolResult", [{ text }], { toolCallId: "t", isError });
const one = (name, input, text, error) => run(use(name, input), result(text, error)).calls[0];
const chain = (...rows) => rows.map((each, index) => ({ id: index + 1, parentId: index || null, ...each }));

test("a compaction keeps the rows from the one that it names", () => {
  const rows = chain(row("user", "old"), row("user", "recent"), {
    type: "compaction",
    summary: "sum",
    firstKeptEntryId: 2,
  });

  expect(run(...rows).story.at(-1)).toBe("compaction 9");
});

test("a branch takes the history back to the row that it starts from", () => {
  const rows = chain(row("user", "go"), use("ls", {}), result("a"), { ...row("user", "again"), parentId: 1 });

  expect(run(...rows).story.join()).toBe("begin /p,prompt go,step 2,call ok,compaction 2,prompt again");
});

test("a reply that broke off adds nothing and makes no call", () => {
  expect(run(use("ls", {}, { stopReason: "aborted", usage: { input: 5 } })).story).toEqual(["begin /p", "step 0"]);
});

test.each([
  [{}, "a\nb\n", "1\ta\n2\tb", 2],
  [{ offset: 4, limit: 2 }, "d\n\n\n[7 more lines in file. Use offset=6 to continue.]", "4\td\n5\t", undefined],
  [{}, "a\n\n[Showing lines 1-1 of 9 (50.0KB limit). Use offset=2 to continue]", `1\ta\n${CUT}`, undefined],
])("a read of %j answered with %j is numbered", (range, text, output, fileLines) => {
  expect(one("read", { path: "a", ...range }, text)).toMatchObject({ output, fileLines });
});

test.each([
  ["a\n\n\nCommand exited with code 3", true, "a\n", "failed"],
  ["(no output)", false, "", "ok"],
  ["z\n\n[Showing lines 9-9 of 9. Full output: /t]", false, `${CUT}\nz`, "ok"],
  ["Command aborted", true, "", "refused"],
])("the shell's answer %j is unwrapped", (text, error, output, status) => {
  expect(one("bash", { command: "ls" }, text, error)).toMatchObject({ output, status });
});

test("an edit has an effect for each replacement, in either form", () => {
  const edit = { oldText: "x", newText: "y" };
  const effect = { kind: "edit", path: "/p/a", old: "x", new: "y", all: false };

  expect(one("edit", { path: "a", ...edit }, "Done").effects).toEqual([effect]);
  expect(one("edit", { path: "a", edits: [edit, edit] }, "Done").effects).toEqual([effect, effect]);
});
