import { type AndOr, type PipelineNode, parse } from "unbash";
import { attempt } from "../../basis/attempt.ts";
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

/** Reads in the worktree and read-only commands, git's among them, need no rule. Edits there come with the mode. */
export function permissionsFor({ access, isolated, commands, program, allow }: Assignment) {
  const programs = ["holdstrue", "npx holdstrue", `node ${shellQuote(realPath(program[1]))}`];
  const runs = [...commands, ...programs.map((each) => `${each} check`)].flatMap(rulesFor);
  return {
    allow: [...new Set([...runs, ...(isolated ? [] : [OUR_TOOLS]), ...allow])],
    deny: [...(access === "read" ? ["Edit", "Write", "NotebookEdit"] : []), ...(isolated ? [OUR_TOOLS] : [])],
  };
}

/** The host judges each step of a command by itself. Only the last may take more arguments: `rm -r dist` must not. */
function rulesFor(command: string): string[] {
  const statements = attempt(() => parse(command).commands) ?? [];
  const steps = statements.flatMap((each) => stepsOf(each.command)).map(({ pos, end }) => command.slice(pos, end));
  const exact = [command.trim(), ...steps].map((step) => step.replace(/[\\()*]/g, "\\$&"));
  return [...exact, `${exact.at(-1)} *`].map((pattern) => `Bash(${pattern})`);
}

function stepsOf(node: PipelineNode | AndOr): PipelineNode[] {
  return node.type === "AndOr" || node.type === "Pipeline" ? node.commands.flatMap(stepsOf) : [node];
}
