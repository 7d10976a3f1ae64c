import { expect, test } from "vitest";
import { editorView, readValues } from "../../../test/kit/research.ts";
import { CUT } from "../../hosts/recordings/recording.ts";
import { span } from "../../shell/cuts.ts";

const step = (action, observation, working_dir = "/repo") => ({ action, observation, state: { working_dir } });
const callsOf = (...trajectory) => readValues({ trajectory }).calls;
const VIEW = "str_replace_editor view /repo/a.py";

test("keeps a shell, whose state is taken after each command", () => {
  const { root, calls } = readValues({ trajectory: [step("ls", ""), step("cd $X", "", "/repo/src"), step("ls", "")] });

  expect(root).toBe("/repo");
  expect(calls.map(({ cwd }) => cwd)).toEqual(["/repo", "/repo", "/repo/src"]);
});

test("a view of a file is a read, without the line that follows the last newline", () => {
  const [whole, part, end] = callsOf(
    step(VIEW, `${editorView("/repo/a.py", ["a", "", "c", ""])}\n`),
    step(`${VIEW} --view_range 1 2`, editorView("/repo/a.py", ["a", ""])),
    step(`${VIEW} --view_range 3 4`, editorView("/repo/a.py", ["c", ""], 3)),
  );

  expect(whole).toMatchObject({ label: "view a.py", output: "1\ta\n2\t\n3\tc", fileLines: 3, status: "ok" });
  expect(part).toMatchObject({ output: "1\ta\n2\t", fileLines: undefined });
  expect(part.effects).toEqual([{ kind: "read", path: "/repo/a.py", cuts: [span(1, 2)], separator: "\t" }]);
  expect(end).toMatchObject({ output: "3\tc", fileLines: 3 });
});

test("marks what an abbreviated or clipped view leaves out", () => {
  const outline =
    "<NOTE>This file is too large to display entirely.</NOTE>\n     1 def f():\n     2 ... eliding lines 2-8 ...\n     9 x = 1\n<IMPORTANT>Abbreviated.</IMPORTANT>\n";
  const clipped = editorView("/repo/a.py", ["a", "b<response clipped><NOTE>To save on context.</NOTE>"]);

  expect(callsOf(step(VIEW, outline), step(VIEW, clipped))).toMatchObject([
    { output: `1\tdef f():\n${CUT}\n9\tx = 1` },
    { output: `1\ta\n${CUT}`, fileLines: undefined },
  ]);
});

test("a view of a folder is a search", () => {
  const listing =
    "Here's the files and directories up to 2 levels deep in /repo, excluding hidden items:\n/repo/a.py\n";

  expect(callsOf(step("str_replace_editor view /repo", listing))).toMatchObject([
    { effects: [{ kind: "search", paths: ["/repo"] }], output: "/repo/a.py\n" },
  ]);
});

test("reads edits through their shell quoting, and knows when they were refused", () => {
  const edit = `str_replace_editor str_replace /repo/a.py --old_str 'it'"'"'s\n$x' --new_str ''`;

  expect(
    callsOf(
      step(edit, "The file /repo/a.py has been edited. Here's"),
      step(edit, "No replacement was performed, old_str"),
      step("str_replace_editor create /repo/b.py --file_text 'b\n'", "File created successfully at: /repo/b.py"),
      step("submit", "diff"),
    ),
  ).toMatchObject([
    { effects: [{ kind: "edit", path: "/repo/a.py", old: "it's\n$x", new: "" }], status: "ok" },
    { status: "refused" },
    { effects: [{ kind: "write", path: "/repo/b.py", content: "b\n" }], status: "ok" },
    { label: "submit", effects: [{ kind: "inspect" }] },
  ]);
});

test("reads the windowed tools by what they show", () => {
  const window = "[File: /repo/a.py (9 lines total)]\n(3 more lines above)\n4:d\n5:e\n(4 more lines below)\n";

  expect(
    callsOf(
      step("scroll_down\n", window),
      step("edit 4:4\nd\nend_of_edit\n", window),
      step("edit 4:4\n(\nend_of_edit\n", `Your proposed edit has introduced new syntax error(s).\n${window}`),
    ),
  ).toMatchObject([
    { effects: [{ kind: "read", path: "/repo/a.py", cuts: [span(4, 5)] }], output: "4\td\n5\te", fileLines: 9 },
    { effects: [{ kind: "touch", path: "/repo/a.py" }], status: "ok" },
    { status: "refused" },
  ]);
});

test("takes from the history what the model was given", () => {
  const shown = "Observation: one\ntw<response clipped><NOTE>Too long.</NOTE>";
  const { kinds, calls } = readValues({
    trajectory: [step("", ""), step("cat a", "one\ntwo\nthree\n")],
    history: [
      { role: "system", content: "Help." },
      { role: "user", content: [{ type: "text", text: "Fix it." }] },
      { role: "assistant", content: "Look.", action: "cat a" },
      { role: "tool", content: shown },
    ],
  });

  expect(kinds).toEqual(["begin", "system", "prompt", "step", "step", "call"]);
  expect(calls).toMatchObject([{ size: shown.length, output: `one\n${CUT}`, status: "unknown" }]);
});
