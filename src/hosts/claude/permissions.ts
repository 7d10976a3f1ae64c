import { dirname, join } from "node:path";
import { shellQuote } from "../../shell/quote.ts";
import type { Denial } from "../../tasks/denials.ts";
import { realPath } from "../../workspace/files.ts";
import { checkCommandsFor } from "../drivers/check-commands.ts";
import { patternsFor } from "../drivers/denials.ts";
import type { Assignment } from "../drivers/driver.ts";
import { readRule } from "../drivers/permitted.ts";
import type { Permitted } from "../drivers/permitted-commands.ts";
import { projectToolsFor } from "../drivers/project-tools.ts";
import { type Fields, textAt } from "../payload.ts";
import { SERVER_NAME } from "../settings/server-command.ts";

const OUR_TOOLS = `mcp__${SERVER_NAME}`;

/** The built-in tools that the model is offered. Some others, such as the one that makes a worktree, need no permission. */
export function toolsFor({ access, allow }: Assignment): string[] {
  const named = allow.filter((rule) => !rule.startsWith("mcp__")).map((rule) => readRule(rule).tool);
  return [...new Set(["Bash", "Read", "Grep", "Glob", ...(access === "write" ? ["Edit", "Write"] : []), ...named])];
}

/** Reads in the worktree and read-only commands, git's among them, need no rule. Edits there come with the mode. */
export function permissionsFor(assignment: Assignment) {
  const { access, isolated, allow } = assignment;
  const runs = checkCommandsFor(assignment).flatMap(rulesFor);
  return {
    allow: [...new Set([...runs, ...(isolated ? [] : [OUR_TOOLS]), ...allow])],
    deny: [...(access === "read" ? ["Edit", "Write", "NotebookEdit"] : []), ...(isolated ? [OUR_TOOLS] : [])],
  };
}

/** Only the last step may take more arguments: `rm -r dist` must not. */
function rulesFor(steps: readonly string[]): string[] {
  const exact = steps.map((step) => step.replace(/[\\()*]/g, "\\$&"));
  return [...exact, `${exact.at(-1)} *`].map((pattern) => `Bash(${pattern})`);
}

/** The hook that permits the project's tools. A rule of the user's that denies one still wins. */
export function toolHooksFor(assignment: Assignment): Fields[] {
  const [node, script] = assignment.program;
  const tools = projectToolsFor(assignment);
  const permitted: Permitted = { root: assignment.worktree.root, script, commands: [], allow: [], tools };
  const words = [node, join(dirname(realPath(script)), "claude-run.js"), JSON.stringify(permitted)];
  const command = words.map(shellQuote).join(" ");
  return tools.length > 0 ? [{ matcher: "Bash", hooks: [{ type: "command", command }] }] : [];
}

/** Of a command with several steps, the host names those that it lacks a rule for. */
const UNAPPROVED = /The following parts? requires? approval: (.*)$/s;

/** What the host's word of a denied call comes to. No `allow` overcomes a rule that denies. */
export function denialOf(event: Fields, input: Fields): Denial {
  const tool = textAt(event, "tool_name") ?? "";
  const command = textAt(input, "command");
  const path = textAt(input, "file_path") ?? textAt(input, "path");
  const call = command ?? [tool, path].filter(Boolean).join(" ");
  if (event.decision_reason_type === "rule") return { call };

  if (command !== undefined) {
    const parts = UNAPPROVED.exec(textAt(event, "message") ?? "")?.[1]?.split(", ") ?? [];
    const isEachNamed = parts.length > 0 && parts.every((part) => command.includes(part));
    return { call, allow: patternsFor(tool, isEachNamed ? parts.join("\n") : command) };
  }
  // In a rule, an absolute path starts with two slashes.
  const access = /Edit|Write/.test(tool) ? "Edit" : "Read";
  return { call, allow: [path?.startsWith("/") ? `${access}(/${path}${/Grep|Glob/.test(tool) ? "/**" : ""})` : tool] };
}
