import { expect, test } from "vitest";
import { editorView, readValues, toolCall } from "../../../test/kit/research.ts";
import { CUT } from "../../hosts/recordings/recording.ts";

const TASK = { id: 0, source: "user", action: "message", args: { content: "Fix it." } };
const ran = (id, command, content, metadata = {}) => [
  { id, source: "agent", action: "run", args: { command } },
  {
    id: id + 1,
    cause: id,
    observation: "run",
    content,
    extras: {
      metadata: {
        exit_code: 0,
        working_dir: "/app",
        suffix: "\n[The command completed with exit code 0.]",
        ...metadata,
      },
    },
  },
];
const used = (tool, input, content) => [
  { role: "assistant", content: "", tool_calls: [toolCall("same", tool, input)] },
  { role: "tool", tool_call_id: "same", content },
];
const bash = (command, content = "") => used("execute_bash", { command }, content);

test("reads events as a list, in a row of an evaluation, in pairs or one a line", () => {
  const events = [
    TASK,
    ...ran(1, "ls", "a"),
    ...ran(3, "cd $X", "", { working_dir: "/app/src" }),
    ...ran(5, "ls", "b"),
  ];
  const { entries, root, calls } = readValues(events);

  expect(root).toBe("/app");
  expect(calls.map(({ cwd, output, status }) => [cwd, output, status])).toEqual([
    ["/app", "a", "ok"],
    ["/app", "", "ok"],
    ["/app/src", "b", "ok"],
  ]);
  expect(readValues({ history: events }).entries).toEqual(entries);
  expect(readValues({ history: [events.slice(0, 3), events.slice(3)] }).entries).toEqual(entries);
  expect(readValues(...events).entries).toEqual(entries);
});

test("each row of an evaluation is a run, and one without a history is skipped", () => {
  const row = (instance_id) => ({ instance_id, history: [TASK, ...ran(1, "ls", "a")] });
  const { entries, skipped } = readValues({ instance_id: "crashed", history: null }, row("a"), row("b"));

  expect(entries.filter(({ kind }) => kind === "begin").map(({ name }) => name)).toEqual(["a", "b"]);
  expect(skipped).toBe(1);
});

test("cuts an event's output as it was cut for the model", () => {
  const metadata = { llm_config: { max_message_chars: 400 } };
  const [call] = readValues({ metadata, history: ran(1, "cat a", "a line\n".repeat(500).trim()) }).calls;

  expect(new Set(call.output.split("\n"))).toEqual(new Set(["a line", CUT]));
  expect(call.size).toBeLessThan(500);
});

test("a command that is still running has no status yet", () => {
  const suffix = "\n[The command has no new output after 30 seconds. You may wait longer.]";
  const { calls } = readValues([...ran(1, "make", "one\ntw", { exit_code: -1, suffix }), ...ran(3, "", "o")]);

  expect(calls).toMatchObject([{ output: `one\n${CUT}`, status: "unknown" }, { effects: [{ kind: "wait" }] }]);
});

test("calls from one response are one step, and a condensation keeps what it does not forget", () => {
  const tool_call_metadata = { model_response: { id: "r", usage: { prompt_tokens: 5 } } };
  const events = [...ran(1, "ls", "a"), ...ran(3, "ls", "b")].map((event) => ({ ...event, tool_call_metadata }));
  const args = { forgotten_events_start_id: 1, forgotten_events_end_id: 4, summary: "Did." };
  const { kinds, entries } = readValues([TASK, ...events, { id: 5, source: "agent", action: "condensation", args }]);

  expect(kinds).toEqual(["begin", "prompt", "step", "call", "call", "compaction"]);
  expect(entries.at(-1).size).toBe("Fix it.Did.".length);
});

test("reads the events of the SDK", () => {
  const action = { command: "view", path: "/app/a.py" };
  const observation = { content: [{ type: "text", text: editorView("/app/a.py", ["a", ""]) }] };
  const { calls, skipped } = readValues([
    { kind: "MessageEvent", id: "m", source: "user", llm_message: { content: [{ text: "Fix it." }] } },
    { kind: "ActionEvent", id: "a", source: "agent", tool_name: "file_editor", action },
    { kind: "ObservationEvent", id: "o", source: "environment", action_id: "a", observation },
  ]);

  expect(calls).toMatchObject([{ label: "view a.py", output: "1\ta", fileLines: 1 }]);
  expect(skipped).toBe(0);
});

test("takes the terminal's echo, line ends and prompt off older output", () => {
  const shown =
    "OBSERVATION:\ncat a\r\n one\r\ntwo\r\n[Python Interpreter: /bin/python]\nroot@box:/app/src # \n[Command finished with exit code 2]";
  const { calls } = readValues({ messages: [...bash("cat a", shown), ...bash("true", "true")] });

  expect(calls).toMatchObject([
    { output: " one\ntwo", status: "failed", trimmed: true },
    { cwd: "/app/src", output: "" },
  ]);
});

test("follows cd where no folder is recorded, unless it failed", () => {
  const messages = [bash("cd /app/src && ls"), bash("cd no", "bash: cd: no: No such file or directory"), bash("ls")];

  expect(readValues(messages.flat()).calls.map(({ cwd }) => cwd)).toEqual(["/app", "/app/src", "/app/src"]);
});

test("reads calls that are written in tags", () => {
  const content =
    "<function=str_replace_editor>\n<parameter=command>create</parameter>\n<parameter=path>/app/a</parameter>\n<parameter=file_text>a\n</parameter>\n</function>";
  const result = "EXECUTION RESULT of [str_replace_editor]:\nERROR:\nFile already exists at: /app/a.";
  const { calls } = readValues([
    { role: "assistant", content },
    { role: "user", content: result },
  ]);

  expect(calls).toMatchObject([{ effects: [{ kind: "write", path: "/app/a", content: "a\n" }], status: "refused" }]);
});

test("the root is the checkout, unless the work is plainly elsewhere", () => {
  const task = { role: "user", content: "<uploaded_files>\n/workspace/a__b__1\n</uploaded_files>" };
  const often = (command) => Array(6).fill(bash(command)).flat();

  expect(readValues([...bash("ls /workspace/a__b__1/src"), ...often("python /workspace/try.py")]).root).toBe(
    "/workspace/a__b__1",
  );
  expect(readValues([task, ...often("make"), ...bash("ls /data")]).root).toBe("/workspace/a__b__1");
  expect(readValues([task, ...often("cd /testbed && make")]).root).toBe("/testbed");
});
