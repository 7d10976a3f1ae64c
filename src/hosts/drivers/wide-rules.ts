/** For a host whose rules cannot tell an option from a path: they permit a project's tool whole, and we refuse the rest. */
import { asPattern } from "../../text/patterns.ts";
import { readRule } from "./permitted.ts";
import { matches, type Permitted, refusalOfCommand } from "./permitted-commands.ts";
import { CUTTERS, type PermittedTool } from "./tool-calls.ts";

export function startsOf(tools: readonly PermittedTool[]): string[] {
  return tools.length > 0 ? [...tools.flatMap(({ starts }) => starts), ...CUTTERS] : [];
}

/** The reason for the model, if a command may have passed by such a rule alone, and is no call that we permit. */
export function refusalOfTool(run: Permitted, command: string): string | undefined {
  const allowed = run.allow.map(readRule).flatMap(({ tool, pattern = "*" }) => (tool === "bash" ? [pattern] : []));
  const isNarrowed = (start: string) =>
    new RegExp(`(?<![\\w./-])${asPattern(start)}(?![\\w./-])`).test(command) &&
    !allowed.some((pattern) => pattern.endsWith("*") && matches(pattern, `${start} `));
  if (!startsOf(run.tools).some(isNarrowed)) return undefined;

  // Such a host permits a step of a check by itself. With no quotes or escapes, `&&` can only join two steps.
  const checks = { ...run, commands: run.commands.flatMap((check) => [check, ...stepsOf(check)]) };
  const refusal = refusalOfCommand(command, checks);
  return stepsOf(command).every((step) => refusalOfCommand(step, checks) === undefined) ? undefined : refusal;
}

const stepsOf = (command: string) => (/['"\\`$(]/.test(command) ? [command] : command.split(" && "));
