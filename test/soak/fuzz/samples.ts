/** Sound inputs, from the project's own files where it has some. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { TESTS } from "../../kit/project.ts";
import { editorView, toolCall } from "../../kit/research.ts";

const ROOT = join(import.meta.dirname, "../../..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");

export const filesIn = (folder, name) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((file) => name.test(file))
    .sort()
    .map((file) => read(`${folder}/${file}`));

/** The first example in a language on a page of the manual. */
export const exampleIn = (page, language) =>
  read(`docs/reference/${page}.md`).split(`\`\`\`${language}\n`)[1].split("```")[0];

export const REQUEST = `---\ntitle: Refunds\n---\n# Refund an order\n\nA clerk can refund. <!-- why -->\n
## Acceptance criteria\n- [ ] It is stored (check: test)\n  1. even twice\n- Given a, when b, then c\n
Scope\n-----\n- \`src/**\`\n\n## Out of scope\n* Mail\n\n\`\`\`sh\n# no heading\n\`\`\`\n`;

export const DIFF = `diff --git a/a.ts b/a.ts\n--- a/a.ts\n+++ b/a.ts\n@@ -1,2 +1,2 @@\n one\n-two\n+2
\\ No newline at end of file\ndiff --git "a/\\344 b" b/c\nrename from "\\344 b"\nrename to c\n`;
export const PATCH = `*** Begin Patch\n*** Update File: a.ts\n*** Move to: b.ts\n@@ one\n-two\n+2\n*** End of File
*** Add File: c.ts\n+new\n*** Delete File: d.ts\n*** End Patch`;

export const COMMANDS = [
  "cd src && nl -ba a.ts | sed -n '3,9p;12,+2p' | head -n 5; awk 'NR>=2 && NR<=4' *.ts; tail -n +3 {a,b}.ts",
  "cat > a.ts <<'E'\none\nE\nprintf '%s\\n' a b | tee -a b.ts; sed -i.bak -e 's/a/b/g;3d' a.ts; mv a.ts b/ && rm -rf c",
  'f() { grep -rn "$1" . --include="*.ts"; }; for x in a b; do f $x; done; if true; then bash -c "npm test 2>&1" & fi',
  "git add -A && git commit -m \"$(date)\"; git -C src checkout HEAD~1 -- a.ts; git stash pop; (X=1 uv run pytest -k 'a')",
  `git apply -p1 <<'E'\n${DIFF}E`,
  `apply_patch <<'E'\n${PATCH}\nE`,
];

export const TEST_FILES = {
  "a.test.ts": `${TESTS}describe.skip("a", () => { it.each([1])(\`row \${1}\`, () => expect(/[/]/.test("b")).toBe(true)); });\n`,
  "test_a.py": `class TestA:\n    @mark.parametrize("a", [1])\n    def test_a(self, a):\n        """Why."""\n        assert f(a) == 1  # b\n`,
  "a_test.go":
    'package a\nfunc TestA(t *testing.T) {\n\tt.Run("b", func(t *testing.T) { t.Skip(); t.Fatal(`c`) })\n}\n',
  "a.rs": "#[cfg(test)]\nmod tests {\n  #[test]\n  #[ignore]\n  fn a<'x>() { assert_eq!(f('\"'), r#\"b\"#); }\n}\n",
};

export const CONTRACTS = {
  "db/a.sql": "CREATE TABLE \"a\" (id int, /* b */ c text DEFAULT 'd');\nALTER TABLE a ADD COLUMN e int; -- f\n",
  "api/a.proto": "message A { string b = 1; enum C { D = 0; } }\nservice E { rpc F (A) returns (A) {} }\n",
  "api/a.thrift": "struct A { 1: required string b }\nservice C { A d(1: i32 e) }\n",
  "db/a.prisma": 'model A {\n  id Int @id\n  b String @map("c")\n}\n',
  "api/a.graphql": "type Query { a(b: Int): [C!] }\nenum C { D }\n",
  "api/a.avsc": '{ "type": "record", "name": "A", "fields": [{ "name": "b", "type": "int" }] }',
  "api/a.yaml":
    "openapi: 3.0.0\npaths:\n  /a:\n    get: { operationId: b }\ncomponents:\n  schemas:\n    C: { properties: { d: {} } }\n",
  "src/a.py": 'class A(Base):\n    __tablename__ = "a"\n    id = Column(Integer)\n',
  "src/a.ts": 'export const a = pgTable("a", { id: serial("id") });\napp.get("/a", b);\n',
};

export const SETTINGS = {
  "settings.json":
    '{\n  "env": {},\n  "hooks": { "Stop": [{ "matcher": "*", "hooks": [{ "type": "command", "command": "a" }] }] }\n}\n',
  "config.toml": 'model = "a"\n\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "a"\n',
};

const comment = { id: 1, path: "a.ts", body: "Why?", user: { login: "ada" }, side: "RIGHT", line: 2, original_line: 2 };
const region = { startLine: 3, endLine: 4, endColumn: 1, snippet: { text: "a\n" } };
const locations = [{ physicalLocation: { artifactLocation: { uri: "a%20b.ts", uriBaseId: "SRC", index: 0 }, region } }];
export const REVIEWS = [
  [
    { ...comment, diff_hunk: "@@ -1,2 +1,2 @@\n one\n-two\n+2", original_commit_id: "a".repeat(40) },
    { ...comment, id: 2, in_reply_to_id: 1 },
  ],
  {
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "lint", rules: [{ id: "R1", messageStrings: { m: { text: "Avoid {0}" } } }] } },
        originalUriBaseIds: { SRC: { uri: "file:///p/src/" } },
        artifacts: [{ location: { uri: "a%20b.ts" } }],
        results: [{ ruleId: "R1", ruleIndex: 0, message: { id: "m", arguments: ["x"] }, locations }],
      },
    ],
  },
];
export const FINDINGS = "src/a.ts:3: Why?\n- `src/b c.ts:4-9`: And this.\n  It goes on.\nsrc\\d.ts(5,2): error: no\n";

const command = "cat a.ts";
const common = { session_id: "s", cwd: "/p", tool_use_id: "t", transcript_path: "" };
const shell = { ...common, tool_name: "Bash", tool_input: { command } };
const reading = { ...common, tool_name: "Read", tool_input: { file_path: "/p/a.ts", offset: 1, limit: 2 } };
const editing = { file_path: "/p/a.ts", old_string: "a", new_string: "b" };
const plugin = { session_id: "s", cwd: "/p", call: "t", tool: "read", input: { path: "a.ts", filePath: "/p/a.ts" } };
const PAGE = "<path>/p/a.ts</path>\n<type>file</type>\n<content>\n1: a\n\n(End of file - total 1 lines)\n</content>";
export const PAYLOADS = [
  ["claude", { ...common, hook_event_name: "PreToolUse", tool_name: "Edit", tool_input: editing }],
  ["claude", { ...shell, hook_event_name: "PostToolUse", tool_response: { stdout: "a", stderr: "" } }],
  ["claude", { ...common, hook_event_name: "PostToolBatch", tool_calls: [{ ...reading, tool_response: "1\ta" }] }],
  ["codex", { ...common, hook_event_name: "PreToolUse", tool_name: "apply_patch", tool_input: { command: PATCH } }],
  ["codex", { ...shell, hook_event_name: "PostToolUse", tool_response: "a" }],
  ["gemini", { ...reading, hook_event_name: "AfterTool", tool_name: "read_file", tool_response: { llmContent: "a" } }],
  ["pi", { ...plugin, event: "after", result: { content: [{ type: "text", text: "a" }] } }],
  ["opencode", { ...plugin, event: "after", result: { status: "completed", output: PAGE } }],
];

const item = (payload) => ({ type: "response_item", payload });
const claude = (type, ...content) => ({ type, sessionId: "s", cwd: "/p", message: { id: "m", content } });
const pi = (id, role, content, more) => ({
  type: "message",
  id,
  parentId: id - 1 || null,
  message: { role, content, ...more },
});
const printed = "<returncode>0</returncode>\n<output>\na\n</output>";
const opening = [
  { role: "system", content: "Help." },
  { role: "user", content: "Fix it." },
];
const view = editorView("/p/a.ts", ["a", "b"]);

/** By format, the values of one file. */
export const RECORDINGS = {
  "claude-code": [
    claude("user", { type: "text", text: "go" }),
    claude(
      "assistant",
      { type: "tool_use", id: "t", name: "Read", input: reading.tool_input },
      { type: "tool_use", id: "u", name: "Edit", input: editing },
    ),
    claude(
      "user",
      { type: "tool_result", tool_use_id: "t", content: "1\ta\n2\tb" },
      { type: "tool_result", tool_use_id: "u", content: "Done" },
    ),
  ],
  codex: [
    { type: "session_meta", payload: { cwd: "/p" } },
    item({ type: "function_call", call_id: "t", name: "exec_command", arguments: JSON.stringify({ cmd: command }) }),
    item({
      type: "function_call_output",
      call_id: "t",
      output: "Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\na",
    }),
    item({
      type: "custom_tool_call",
      call_id: "u",
      name: "exec",
      input: `text(await tools.exec_command({ cmd: "${command}" }))`,
    }),
    item({
      type: "function_call_output",
      call_id: "u",
      output: [{ text: "Script completed\nWall time 1\nOutput:\n" }, { text: '{"output":"a"}' }],
    }),
  ],
  "gemini-cli": [
    { sessionId: "s", projectHash: "h" },
    {
      id: "m",
      type: "gemini",
      content: "ok",
      toolCalls: [
        {
          id: "t",
          name: "read_file",
          args: reading.tool_input,
          result: [{ functionResponse: { id: "t", response: { output: "a" } } }],
        },
      ],
    },
    { $patch: { removeIds: ["m"] } },
  ],
  opencode: [
    {
      info: { directory: "/p" },
      messages: [
        {
          info: { role: "assistant" },
          parts: [
            {
              type: "tool",
              tool: "read",
              callID: "t",
              state: { status: "completed", input: plugin.input, output: PAGE },
            },
          ],
        },
      ],
    },
  ],
  pi: [
    { type: "session", cwd: "/p" },
    pi(1, "assistant", [{ type: "toolCall", id: "t", name: "read", arguments: { path: "a.ts", offset: 1, limit: 2 } }]),
    pi(2, "toolResult", [{ text: "a\nb" }], { toolCallId: "t" }),
    { type: "compaction", id: 3, parentId: 2, summary: "sum", firstKeptEntryId: 1 },
  ],
  atif: [
    {
      schema_version: "ATIF-v1.6",
      session_id: "s",
      agent: { name: "any" },
      steps: [
        {
          source: "agent",
          tool_calls: [{ function_name: "bash_command", arguments: { keystrokes: `${command}\n` } }],
          observation: { results: [{ content: `root@a:/p# ${command}\na\nroot@a:/p# ` }] },
        },
      ],
    },
  ],
  mini: [
    {
      trajectory_format: "mini-swe-agent-1",
      info: {},
      messages: [
        ...opening,
        { role: "assistant", content: `\`\`\`bash\n${command}\n\`\`\`` },
        { role: "user", content: printed },
      ],
    },
  ],
  "swe-agent": [
    {
      trajectory: [
        { action: "str_replace_editor view /p/a.ts --view_range 1 2", observation: view, state: { working_dir: "/p" } },
      ],
    },
  ],
  openhands: [
    [
      ...opening,
      {
        role: "assistant",
        content: "",
        tool_calls: [
          toolCall("t", "str_replace_editor", { command: "view", path: "/p/a.ts" }),
          toolCall("u", "execute_bash", { command }),
        ],
      },
      { role: "tool", tool_call_id: "t", content: view },
    ],
  ],
};
