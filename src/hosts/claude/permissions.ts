import { checkCommandsFor } from "../drivers/check-commands.ts";
import type { Assignment } from "../drivers/driver.ts";
import { readRule } from "../drivers/permitted.ts";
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
