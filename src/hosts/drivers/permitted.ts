/** What a driven agent may run. Each host's driver only puts this into that host's own rules. */
import { type AndOr, type PipelineNode, parse } from "unbash";
import { shellQuote } from "../../shell/quote.ts";
import { orUndefined } from "../../text/errors.ts";
import { realPath } from "../../workspace/files.ts";
import type { Assignment } from "./driver.ts";

export const GIT_READS = ["git status", "git diff", "git log", "git show"];

/** For a host that permits nothing by itself: what any agent may run, where `*` stands for any arguments. */
export function basicPatterns(script: string): string[] {
  return [...GIT_READS, ...checkCalls(script), "ls", "pwd"].flatMap((command) => [command, `${command} *`]);
}

/** The checks' commands, for a host that judges each step by itself: each command whole, and then its steps. */
export function checkCommandsFor({ commands, program }: Assignment): string[][] {
  return [...commands, ...checkCalls(realPath(program[1]))].map((command) => {
    const statements = orUndefined(() => parse(command).commands) ?? [];
    const steps = statements.flatMap((each) => stepsOf(each.command));
    return [command.trim(), ...steps.map(({ pos, end }) => command.slice(pos, end))];
  });
}

/** A rule of an agent's `allow` is a tool's name, or `tool(pattern)`. An empty pattern permits nothing. */
export function readRule(rule: string): { tool: string; pattern?: string } {
  const [, tool = rule, pattern] = /^([^(]+)\((.+)\)$/s.exec(rule) ?? [];
  return { tool, pattern };
}

/** Each way to call `holdstrue check`. The script's path is quoted as it is where an agent is told to run it. */
function checkCalls(script: string): string[] {
  return ["holdstrue", "npx holdstrue", `node ${shellQuote(script)}`].map((program) => `${program} check`);
}

function stepsOf(node: PipelineNode | AndOr): PipelineNode[] {
  return node.type === "AndOr" || node.type === "Pipeline" ? node.commands.flatMap(stepsOf) : [node];
}
