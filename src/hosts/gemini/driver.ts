import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { orUndefined } from "../../text/errors.ts";
import type { Assignment } from "../drivers/driver.ts";
import { drivenHooks, headlessDriver } from "../drivers/headless.ts";
import { modelFailure } from "../drivers/model-failure.ts";
import { limitReached, type ProgressUpdate } from "../drivers/progress.ts";
import { projectToolsFor } from "../drivers/project-tools.ts";
import type { AgentOutcome } from "../drivers/supervise.ts";
import { type Fields, fieldsAt, listAt, numberAt, textAt } from "../payload.ts";
import { personalLaunch, SERVER_NAME } from "../settings/server-command.ts";
import { denialOf, rulesFor, toolHooksFor } from "./permissions.ts";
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
  reader,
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

  const tools = projectToolsFor(assignment);
  const settings = settingsFor(assignment, readSettings(join(theirs, SETTINGS)), toolHooksFor(assignment, tools));
  writeFileSync(join(ours, SETTINGS), JSON.stringify(settings));
  writeFileSync(join(home, POLICY), stringify({ rule: rulesFor(assignment, tools) }));
  return home;
}

function settingsFor(assignment: Assignment, own: Fields, toolHooks: readonly Fields[]): Fields {
  const { program, isolated, turns } = assignment;
  const theirs = fieldsAt(own, "hooks");
  const hooks = Object.entries(drivenHooks(geminiSetup, assignment)).map(([event, groups]) => [
    event,
    [...listAt(theirs, event), ...groups, ...(event === "BeforeTool" ? toolHooks : [])],
  ]);
  const server = { ...personalLaunch(...program), ...geminiSetup.server.options };
  return {
    ...own,
    hooks: { ...theirs, ...Object.fromEntries(hooks) },
    mcpServers: { ...fieldsAt(own, "mcpServers"), [SERVER_NAME]: isolated ? undefined : server },
    model: { ...fieldsAt(own, "model"), ...(turns === undefined ? {} : { maxSessionTurns: turns }) },
  };
}

function reader(): (line: Fields) => ProgressUpdate[] {
  const calls = new Map<unknown, Fields>();
  return (line) => {
    if (line.type === "tool_use") calls.set(line.tool_id, line);
    const call = line.type === "tool_result" && denialOf(calls.get(line.tool_id) ?? {}, fieldsAt(line, "error"));
    return call ? [{ kind: "denied", call }, ...read(line)] : read(line);
  };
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
