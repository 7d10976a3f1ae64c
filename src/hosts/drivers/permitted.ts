import { shellQuote } from "../../shell/quote.ts";

export const GIT_READS = ["git status", "git diff", "git log", "git show"];

/** For a host that permits nothing by itself: what any agent may run, where `*` stands for any arguments. */
export function basicPatterns(script: string): string[] {
  return [...GIT_READS, ...checkCalls(script), "ls", "pwd"].flatMap((command) => [command, `${command} *`]);
}

/** A rule of an agent's `allow` is a tool's name, or `tool(pattern)`. An empty pattern permits nothing. */
export function readRule(rule: string): { tool: string; pattern?: string } {
  const [, tool = rule, pattern] = /^([^(]+)\((.+)\)$/s.exec(rule) ?? [];
  return { tool, pattern };
}

/** Each way to call `holdstrue check`. The script's path is quoted as it is where an agent is told to run it. */
export function checkCalls(script: string): string[] {
  return ["holdstrue", "npx holdstrue", `node ${shellQuote(script)}`].map((program) => `${program} check`);
}
