import { dirname, join } from "node:path";
import { shellQuote } from "../../shell/quote.ts";
import type { Denial } from "../../tasks/denials.ts";
import { asPattern } from "../../text/patterns.ts";
import { realPath } from "../../workspace/files.ts";
import { checkCommandsFor } from "../drivers/check-commands.ts";
import { startsIn } from "../drivers/denials.ts";
import type { Assignment } from "../drivers/driver.ts";
import { GIT_READS, readRule } from "../drivers/permitted.ts";
import { NOT_PERMITTED, type Permitted } from "../drivers/permitted-commands.ts";
import type { PermittedTool } from "../drivers/tool-calls.ts";
import { startsOf } from "../drivers/wide-rules.ts";
import { type Fields, fieldsAt, textAt } from "../payload.ts";
import { SERVER_NAME } from "../settings/server-command.ts";

const toolName = "run_shell_command";
/** Leaving plan mode with nobody to ask would switch the host to approving everything. */
const DENIED = ["enter_plan_mode", "exit_plan_mode", "save_memory", "web_fetch", "google_web_search"];
/** With `--output`, however it is quoted, git writes a file anywhere. */
const GIT_WRITES = `git .*${[..."--ou"].join(String.raw`["'\\]*`)}`;
/** No redirection, and no other key of the call. A rule's expression may neither look ahead nor repeat a group. */
const PLAIN_WORDS = String.raw`[^<>\x00]*`;

/** The rule of highest priority decides. A project's `tools.allowed` has 300. */
export function rulesFor(assignment: Assignment, tools: readonly PermittedTool[]): Fields[] {
  const { allow, access, isolated } = assignment;
  const denied = [...DENIED, ...(access === "read" ? ["replace", "write_file"] : [])];
  return [
    { toolName, decision: "deny", priority: 500 },
    ...denied.map((tool) => ({ toolName: tool, decision: "deny", priority: 500 })),
    ...startsOf(tools).map((start) => ({
      toolName,
      commandRegex: `${asPattern(start)}(?: ${PLAIN_WORDS}|)(?: 2>&1[ |\\w-]*|)"\\x00`,
      decision: "allow",
      allowRedirection: true,
      priority: 550,
    })),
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

/** The hook that narrows the rules for the project's tools. With 2 it blocks the call, also if it cannot start. */
export function toolHooksFor(assignment: Assignment, tools: readonly PermittedTool[]): Fields[] {
  const script = realPath(assignment.program[1]);
  const allow = assignment.allow
    .map(readRule)
    .filter(({ tool }) => tool === toolName)
    .map(({ pattern }) => (pattern === undefined ? "bash" : `bash(${pattern}*)`));
  const permitted: Permitted = {
    root: assignment.worktree.root,
    script,
    commands: checkCommandsFor(assignment).flat(),
    allow,
    tools,
  };
  // The host expands variables in its settings, so they must have no `$`.
  const words = [assignment.program[0], join(dirname(script), "gemini-run.js")];
  const handler = {
    type: "command",
    name: "holdstrue-tools",
    command: `${words.map(shellQuote).join(" ")} ${Buffer.from(JSON.stringify(permitted)).toString("base64")} || exit 2`,
  };
  return tools.length > 0 ? [{ matcher: `^${toolName}$`, hooks: [handler] }] : [];
}

/** From a call and its error, if that is a denial. */
export function denialOf(use: Fields, error: Fields): Denial | undefined {
  const tool = textAt(use, "tool_name") ?? "";
  const input = fieldsAt(use, "parameters");
  const message = textAt(error, "message") ?? "";
  const path = textAt(input, "file_path") ?? textAt(input, "dir_path");
  if (path !== undefined && /^Path not in workspace/.test(message))
    return { call: `${tool} ${path}`, args: ["--include-directories", input.file_path ? dirname(path) : path] };

  // A hold of ours has the same type of error, and a tool that a rule denies is not offered.
  const isDenied = /^Tool execution.* denied by policy/.test(message) || message.includes(NOT_PERMITTED);
  if (!isDenied && !(error.type === "tool_not_registered" && DENIED.includes(tool))) return undefined;

  const command = textAt(input, "command");
  if (command === undefined) return { call: tool, allow: [tool] };

  const allow = startsIn(command).map(({ start }) => `${tool}(${start})`);
  return { call: command, allow };
}
