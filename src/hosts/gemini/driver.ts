import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { orUndefined } from "../../text/errors.ts";
import { checkCommandsFor } from "../drivers/check-commands.ts";
import type { Assignment } from "../drivers/driver.ts";
import { drivenHooks, headlessDriver } from "../drivers/headless.ts";
import { modelFailure } from "../drivers/model-failure.ts";
import { GIT_READS, readRule } from "../drivers/permitted.ts";
import { limitReached, type ProgressUpdate } from "../drivers/progress.ts";
import type { AgentOutcome } from "../drivers/supervise.ts";
import { type Fields, fieldsAt, listAt, numberAt, textAt } from "../payload.ts";
import { personalLaunch, SERVER_NAME } from "../settings/server-command.ts";
import { isSandboxed, readSettings } from "./sandbox.ts";
import { geminiSetup } from "./setup.ts";

const LOG_IN = "gemini";

export const geminiDriver = headlessDriver({
  setup: geminiSetup,
  hooksAdvice: "Look for `hooksConfig.enabled: false` in the project's settings.",
  sandboxes: (root, home) => isSandboxed(home, root),
  variables: (assignment, folder) => ({
    GEMINI_CLI_HOME: makeHome(assignment, join(folder, "home")),
    // The worktree is new, and in a folder that is not trusted no hook runs.
    GEMINI_CLI_TRUST_WORKSPACE: "true",
  }),
  args: ({ access, model, args }, env) => [
    ...["--output-format", "stream-json", "--approval-mode", access === "write" ? "auto_edit" : "default"],
    ...["--policy", join(env.GEMINI_CLI_HOME ?? "", POLICY)],
    ...(model === undefined ? [] : ["--model", model]),
    ...args,
  ],
  logIn: LOG_IN,
  reader: () => read,
});

const POLICY = "policy.toml";
const SETTINGS = "settings.json";

/**
 * No flag passes hooks, so the run has a home of its own. That links to all that is in the user's, their login too, but
 * for the settings, of which it has a copy with ours added.
 */
function makeHome(assignment: Assignment, home: string): string {
  const theirs = join(process.env.GEMINI_CLI_HOME || assignment.home, geminiSetup.folder);
  const ours = join(home, geminiSetup.folder);
  mkdirSync(ours, { recursive: true, mode: 0o700 });
  for (const name of orUndefined(() => readdirSync(theirs)) ?? [])
    if (name !== SETTINGS) symlinkSync(join(theirs, name), join(ours, name));

  writeFileSync(join(ours, SETTINGS), JSON.stringify(settingsFor(assignment, readSettings(join(theirs, SETTINGS)))));
  writeFileSync(join(home, POLICY), stringify({ rule: rulesFor(assignment) }));
  return home;
}

function settingsFor(assignment: Assignment, own: Fields): Fields {
  const { program, isolated, turns } = assignment;
  const theirs = fieldsAt(own, "hooks");
  const hooks = Object.entries(drivenHooks(geminiSetup, assignment)).map(([event, groups]) => [
    event,
    [...listAt(theirs, event), ...groups],
  ]);
  const server = { ...personalLaunch(...program), ...geminiSetup.server.options };
  return {
    ...own,
    hooks: { ...theirs, ...Object.fromEntries(hooks) },
    mcpServers: { ...fieldsAt(own, "mcpServers"), [SERVER_NAME]: isolated ? undefined : server },
    model: { ...fieldsAt(own, "model"), ...(turns === undefined ? {} : { maxSessionTurns: turns }) },
  };
}

/** Leaving plan mode with nobody to ask would switch the host to approving everything. */
const DENIED = ["enter_plan_mode", "exit_plan_mode", "save_memory", "web_fetch", "google_web_search"];
/** With `--output`, however it is quoted, git writes a file anywhere. */
const GIT_WRITES = `git .*${[..."--ou"].join(String.raw`["'\\]*`)}`;

/** The rule of highest priority decides. A project's `tools.allowed` has 300. */
function rulesFor(assignment: Assignment): Fields[] {
  const { allow, access, isolated } = assignment;
  const toolName = "run_shell_command";
  const denied = [...DENIED, ...(access === "read" ? ["replace", "write_file"] : [])];
  return [
    { toolName, decision: "deny", priority: 500 },
    ...denied.map((tool) => ({ toolName: tool, decision: "deny", priority: 500 })),
    { toolName, commandPrefix: GIT_READS, decision: "allow", priority: 600 },
    { toolName, argsPattern: GIT_WRITES, decision: "deny", priority: 700 },
    { toolName, commandPrefix: checkCommandsFor(assignment).flat(), decision: "allow", priority: 800 },
    ...allow.map(readRule).map(({ tool, pattern }) => ({
      toolName: tool,
      ...(pattern === undefined ? {} : { commandPrefix: pattern }),
      decision: "allow",
      priority: 800,
    })),
    { toolName: "*", mcpName: SERVER_NAME, decision: isolated ? "deny" : "allow", priority: 900 },
  ];
}

function read(line: Fields): ProgressUpdate[] {
  switch (line.type) {
    case "init":
      return [{ kind: "session", id: textAt(line, "session_id") ?? "" }];
    case "message":
      return line.role === "assistant"
        ? [{ kind: "answer" }, { kind: "turn" }, { kind: "fragment", text: textAt(line, "content") ?? "" }]
        : [{ kind: "handover" }];
    case "tool_use":
      return [{ kind: "answer" }, { kind: "turn" }, { kind: "message", text: "" }, { kind: "continues" }];
    case "tool_result":
      return line.status === "success" ? [{ kind: "handover" }, { kind: "call" }] : [{ kind: "handover" }];
    case "result": {
      const count = (key: string) => numberAt(fieldsAt(line, "stats"), key);
      const tokens = count("total_tokens");
      const input = count("input_tokens");
      // Its count of output leaves out the model's thoughts, which cost the same.
      const output = tokens !== undefined && input !== undefined ? tokens - input : count("output_tokens");
      return [
        { kind: "total", usage: { tokens } },
        { kind: "shares", part: "", shares: { cached: count("cached"), output } },
        { kind: "result", outcome: outcomeOf(line) },
      ];
    }
    default:
      // Such as its word that the stop guard has sent the agent back.
      return [{ kind: "handover" }];
  }
}

function outcomeOf(result: Fields): AgentOutcome {
  if (result.status === "success") return { how: "finished" };

  const error = fieldsAt(result, "error");
  const message = textAt(error, "message") ?? "It gave no reason.";
  if (/TurnLimited/.test(String(error.type))) return limitReached("turns");

  const status = /(?:"code\\*": ?|status:? )(\d{3})/i.exec(message)?.[1];
  return modelFailure({ message, status: Number(status) || undefined }, LOG_IN);
}
