import { expect, test } from "vitest";
import { play } from "../../../test/kit/recording.ts";
import { CUT } from "../recordings/recording.ts";
import { geminiFormat } from "./recording.ts";
import { projectHash } from "./root.ts";

const HEADER = { sessionId: "s", projectHash: projectHash("/p") };
const CONTEXT = "<session_context>\n- **Workspace Directories:**\n  - /p\n</session_context>";
const user = (id, ...content) => ({ id, type: "user", content });
const response = (output) => ({ functionResponse: { id: "t", response: { output } } });
const reply = (id, ...toolCalls) => ({ id, type: "gemini", content: "ok", tokens: { input: 9 }, toolCalls });
const tool = (name, args, output, more) => ({ id: "t", name, args, result: output && [response(output)], ...more });
const one = (...args) => play(geminiFormat, [{ ...HEADER, messages: [reply("m", tool(...args))] }]);
const page = (range, text) =>
  `\nIMPORTANT: The file content has been truncated.\nStatus: Showing lines ${range} total lines.\nAction: Read on.\n\n--- FILE CONTENT (truncated) ---\n${text}`;

test("a reply that is written again is one step, and a summary replaces what is removed", () => {
  const { story, skipped } = play(geminiFormat, [
    HEADER,
    user("c", { text: CONTEXT }),
    user("u", { text: "go" }),
    reply("m"),
    { $set: { lastUpdated: "now" } },
    reply("m", tool("glob", {})),
    reply("m", tool("glob", {}, "a")),
    user("r", response("a")),
    user("s", { text: "<state_snapshot>" }),
    { id: "k", type: "gemini", content: [{ text: "Got it" }] },
    { $patch: { removeIds: ["c", "u", "m", "r"] } },
  ]);

  expect(story.join()).toBe(`begin /p,note ${CONTEXT.length},prompt go,step 4,call ok,note 16,note 6,compaction 22`);
  expect(skipped).toBe(0);
});

test("the project's folder is worked out from the calls", () => {
  expect(one("read_file", { file_path: "/p/src/a" }, "x").story[0]).toBe("begin /p");
  expect(one("replace", { file_path: "a" }, "x", { resultDisplay: { filePath: "/q/a" } }).story[0]).toBe("begin /q");
  expect(one("read_file", { file_path: "a" }, "x").story[0]).toBe("begin /project");
});

test.each([
  [{}, "a\n\n", "1\ta\n2\t", 2],
  [{ start_line: 4, end_line: 5 }, page("4-5 of 9", "d\ne"), "4\td\n5\te", undefined],
  [{ offset: 3 }, page("4-4 of 9", "d"), `4\td\n${CUT}`, undefined],
  [{}, page("1-3 of 3", `${"w".repeat(2000)}... [truncated]\nb\n`), `1\t${"w".repeat(2000)}\n${CUT}\n2\tb`, 2],
])("a read of %j is numbered", (range, text, output, fileLines) => {
  expect(one("read_file", { file_path: "a", ...range }, text).calls).toMatchObject([{ output, fileLines }]);
});

test.each([
  ["Output: (empty)\nProcess Group PGID: 1", "", "ok"],
  [
    "<untrusted_context>\nOutput: a\nExit Code: 3\n</untrusted_context>\n\n<hook_context>x</hook_context>",
    "a",
    "failed",
  ],
  ["Output too large. Showing first 8\nOutput: a\n\n... [1,000 characters omitted] ...\n\nz", `a\n${CUT}\nz`, "ok"],
  ["Command: ls\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)", "a", "ok"],
  ["Command moved to background (PID: 1).", CUT, "unknown"],
])("the shell's answer %j is unwrapped", (text, output, status) => {
  const { calls } = one("run_shell_command", { command: "ls", dir_path: "/p/sub" }, text);

  expect(calls).toMatchObject([{ cwd: "/p/sub", output, status }]);
});
