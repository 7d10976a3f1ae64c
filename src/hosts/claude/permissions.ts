import { shellQuote } from "../../shell/quote.ts";
import { realPath } from "../../workspace/repository.ts";
import type { Assignment } from "../driver.ts";
import { SERVER_NAME } from "../server-command.ts";

const OUR_TOOLS = `mcp__${SERVER_NAME}`;

/** The built-in tools that the model is offered. Some others, such as the one that makes a worktree, need no permission. */
export function toolsFor({ access, allow }: Assignment): string[] {
  const named = allow.filter((rule) => !rule.startsWith("mcp__")).map((rule) => rule.replace(/\(.*/s, ""));
  return [...new Set(["Bash", "Read", "Grep", "Glob", ...(access === "write" ? ["Edit", "Write"] : []), ...named])];
}

/** Reading in the worktree and read-only commands, git's among them, need no rule. */
export function permissionsFor({ access, isolated, commands, program, allow }: Assignment) {
  const checks = ["holdstrue", "npx holdstrue", `node ${shellQuote(realPath(program[1]))}`].map(
    (each) => `${each} check`,
  );
  const runs = [...commands, ...checks].map(literal).flatMap((command) => [`Bash(${command})`, `Bash(${command} *)`]);
  return {
    allow: [...(access === "write" ? ["Edit(./**)"] : []), ...runs, ...(isolated ? [] : [OUR_TOOLS]), ...allow],
    deny: [...(access === "read" ? ["Edit", "Write", "NotebookEdit"] : []), ...(isolated ? [OUR_TOOLS] : [])],
  };
}

function literal(command: string): string {
  return command.trim().replace(/[\\()*]/g, "\\$&");
}
