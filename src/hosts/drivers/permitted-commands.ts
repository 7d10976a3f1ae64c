/** The commands that a driven agent may run, where we judge that ourselves. */

import { type Fields, listAt, requiredText, textAt } from "../payload.ts";
import { basicPatterns, readRule } from "./permitted.ts";
import { isToolCall, type PermittedTool } from "./tool-calls.ts";

export interface Permitted {
  readonly root: string;
  /** The real path of this copy of holdstrue. */
  readonly script: string;
  /** The checks' commands. */
  readonly commands: readonly string[];
  /** The agent's own rules, of which `bash` and `bash(PATTERN)` count here. */
  readonly allow: readonly string[];
  readonly tools: readonly PermittedTool[];
}

/** From JSON that a driver has written. */
export function readPermitted(fields: Fields): Permitted {
  const texts = (value: unknown) => (Array.isArray(value) ? value.map(String) : []);
  return {
    root: requiredText(fields, "root"),
    script: requiredText(fields, "script"),
    commands: texts(fields.commands),
    allow: texts(fields.allow),
    tools: listAt(fields, "tools").map((tool) => ({
      starts: texts(tool.starts),
      options: requiredText(tool, "options"),
      required: textAt(tool, "required"),
    })),
  };
}

/**
 * Anything by which a command could become two, or write a file. The command is not parsed, on purpose: these are
 * refused even in quotes, so that nothing is let through where a parser and the shell would disagree.
 */
const NOT_SIMPLE = /[;&|<>`$(){}\\\n]|--output/;

/** How the refusal of a command starts. */
export const NOT_PERMITTED = "This command is not permitted.";

/** The reason for the model, if there is one. */
export function refusalOfCommand(written: string, run: Permitted): string | undefined {
  const rules = run.allow.map(readRule).filter(({ tool }) => tool === "bash");
  if (rules.some(({ pattern }) => pattern === undefined) || isToolCall(written, run.tools, run.root)) return undefined;

  const command = written.trim().replace(/ 2>&1$/, "");
  const checks = run.commands.map((each) => each.trim());
  if (checks.includes(command)) return undefined;

  // A check may be any shell, since a person trusted it. Only what the agent adds must be simple.
  const patterns = [...basicPatterns(run.script), ...rules.flatMap(({ pattern }) => pattern ?? [])];
  const check = checks.find((each) => command.startsWith(`${each} `));
  const isListed = check !== undefined || patterns.some((pattern) => matches(pattern, command));
  const added = command.slice(check?.length).replace(/["']/g, "");
  if (isListed && isSimple(added)) return undefined;

  const listed = [...checks, ...patterns.filter((pattern) => !patterns.includes(`${pattern} *`))];
  const tools = run.tools.flatMap(({ starts }) => starts.slice(0, 1));
  const onPaths =
    tools.length > 0 ? `. And on paths in the worktree, with common options only: ${tools.join(", ")}` : "";
  return `${NOT_PERMITTED} These are, one at a time and with no pipe: ${listed.join(", ")}${onPaths}`;
}

export const isSimple = (command: string) => !NOT_SIMPLE.test(command);

export function matches(pattern: string, command: string): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(command);
}
