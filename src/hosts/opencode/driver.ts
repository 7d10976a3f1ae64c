import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "jsonc-parser";
import { realPath } from "../../workspace/files.ts";
import { checkCommandsFor } from "../drivers/check-commands.ts";
import { patternsFor } from "../drivers/denials.ts";
import type { Assignment } from "../drivers/driver.ts";
import { type ModelError, modelFailure, retryUpdates } from "../drivers/model-failure.ts";
import { basicPatterns, readRule } from "../drivers/permitted.ts";
import { NOT_PERMITTED } from "../drivers/permitted-commands.ts";
import type { ProgressUpdate } from "../drivers/progress.ts";
import { outcome } from "../drivers/supervise.ts";
import type { PermittedTool } from "../drivers/tool-calls.ts";
import { startsOf } from "../drivers/wide-rules.ts";
import { type Fields, fieldsAt, isFields, numberAt, textAt } from "../payload.ts";
import { type Meter, pluginDriver } from "../plugin/driver.ts";
import type { DrivenRun } from "../plugin/run.ts";
import { sum } from "../recordings/steps.ts";
import { opencodeSetup } from "./setup.ts";

/** An agent of our own, since its permissions come after all others. */
const AGENT = "holdstrue";
/** The permission for paths outside the worktree. */
const OUTSIDE = "external_directory";
const LOG_IN = "opencode auth login";

export const opencodeDriver = pluginDriver({
  host: opencodeSetup,
  advice: "Look for `--pure` or OPENCODE_PURE, which switch plugins off.",
  args: ({ model }) => [
    ...["run", "--format", "json", "--title", "holdstrue", "--agent", AGENT],
    ...(model === undefined ? [] : ["--model", model]),
  ],
  logIn: LOG_IN,
  variables,
  reader: (meter) => (line) => [{ kind: "session", id: textAt(line, "sessionID") ?? "" }, ...read(line, meter)],
});

function variables(assignment: Assignment, plugin: string, { tools }: DrivenRun): Record<string, string> {
  const given: unknown = parse(process.env.OPENCODE_CONFIG_CONTENT ?? "{}");
  const theirs = isFields(given) ? given : {};
  const config = {
    ...theirs,
    share: "disabled",
    instructions: [
      ...(Array.isArray(theirs.instructions) ? theirs.instructions : []),
      join(assignment.worktree.root, "AGENTS.md"),
    ],
    plugin: [...(Array.isArray(theirs.plugin) ? theirs.plugin : []), pathToFileURL(plugin).href],
    agent: {
      ...fieldsAt(theirs, "agent"),
      [AGENT]: { mode: "primary", permission: permissionsFor(assignment, tools) },
    },
  };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    // An earlier attempt could have written the project's settings and plugins. This also drops its AGENTS.md.
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    // OpenCode believes this over its real folder.
    PWD: assignment.worktree.root,
  };
}

/** The last rule that matches decides. Nothing is left at `ask`, since a refusal there ends the run. */
function permissionsFor(assignment: Assignment, projectTools: readonly PermittedTool[]): Fields {
  const { access, commands, program, allow } = assignment;
  const allowed = (patterns: readonly string[]) => Object.fromEntries(patterns.map((pattern) => [pattern, "allow"]));

  const withArguments = [...basicPatterns(realPath(program[1])), ...commands.map((command) => `${command.trim()} *`)];
  const writes = { "*>*": "deny", "*--output*": "deny" };
  // A check's own steps may write a file, so they come after the rules that deny that.
  const steps = checkCommandsFor(assignment).flat();
  const exact = steps.flatMap((step) => [step, `${step} 2>&1`]);
  // These are too wide, and the plugin narrows them.
  const starts = startsOf(projectTools).map((start) => `${start} *`);
  // A key keeps its first place.
  const early = withArguments.filter((pattern) => !starts.includes(pattern));

  const permissions: Record<string, unknown> = {
    "*": "deny",
    read: { "*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" },
    bash: { "*": "deny", ...allowed(early), ...writes, ...allowed([...exact, ...starts]) },
  };
  const tools = [
    "grep",
    "glob",
    "list",
    "todowrite",
    "doom_loop",
    "holdstrue_*",
    ...(access === "write" ? ["edit"] : []),
  ];
  for (const { tool, pattern = "*" } of [...tools, ...allow].map(readRule))
    permissions[tool] = pattern === "*" ? "allow" : { ...fieldsAt(permissions, tool), [pattern]: "allow" };
  return permissions;
}

function read(line: Fields, meter: Meter): ProgressUpdate[] {
  const part = fieldsAt(line, "part");
  switch (line.type) {
    case "text":
      return [{ kind: "message", text: textAt(part, "text") ?? "" }];
    case "tool_use":
      return fieldsAt(part, "state").status === "completed" ? [{ kind: "call" }] : readFailure(part);
    case "step_finish":
      return [{ kind: "answer" }, ...readStep(part, meter)];
    case "error":
      return [{ kind: "result", outcome: modelFailure(errorOf(fieldsAt(line, "error")), LOG_IN) }];
    // Our plugin prints this.
    case "retry":
      return retryUpdates({ message: textAt(line, "message") ?? "", until: numberAt(line, "next") ?? 0 }, LOG_IN);
    default:
      return [];
  }
}

/** OpenCode's refusal lists the rules that it went by. */
function readFailure(part: Fields): ProgressUpdate[] {
  const state = fieldsAt(part, "state");
  const error = textAt(state, "error") ?? "";
  if (!error.startsWith("The user has specified a rule") && !error.startsWith(NOT_PERMITTED)) return [];

  const tool = textAt(part, "tool") ?? "";
  const input = fieldsAt(state, "input");
  const command = textAt(input, "command");
  const path = textAt(input, "filePath") ?? textAt(input, "path");
  const call = command ?? [tool, path].filter(Boolean).join(" ");

  let allow = command === undefined ? [tool] : patternsFor(tool, command);
  if (error.includes(`"permission":"${OUTSIDE}"`))
    allow = [path ? `${OUTSIDE}(${input.filePath ? dirname(path) : path}/*)` : OUTSIDE];
  return [{ kind: "denied", call: { id: textAt(part, "callID"), call, allow } }];
}

/** The provider's own answer may say more than the message: the kind of limit, and when it ends. */
function errorOf(error: Fields): ModelError {
  const data = fieldsAt(error, "data");
  const status = numberAt(data, "statusCode");
  const message = textAt(data, "message") ?? String(error.name);
  const body = status === 429 ? textAt(data, "responseBody") : undefined;
  const seconds = Number(fieldsAt(data, "responseHeaders")["retry-after"]);
  return {
    message: body ? `${message} ${body}` : message,
    status: error.name === "ProviderAuthError" ? 401 : status,
    until: seconds > 0 ? Date.now() + seconds * 1000 : undefined,
  };
}

function readStep(step: Fields, meter: Meter): ProgressUpdate[] {
  const used = fieldsAt(step, "tokens");
  const cache = fieldsAt(used, "cache");
  const tokens = sum([used.input, used.output, used.reasoning, cache.read, cache.write]);
  const updates = meter({ tokens, cost: numberAt(step, "cost") ?? 0, continues: step.reason === "tool-calls" });

  if (step.reason === "stop") updates.push({ kind: "result", outcome: { how: "finished" } });
  if (step.reason === "length")
    updates.push({ kind: "result", outcome: outcome("exhausted", "The agent's answer was cut off at its limit.") });
  return updates;
}
