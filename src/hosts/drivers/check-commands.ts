/** Apart from permitted.ts, which a plugin loads, so that the shell's parser stays out of the plugin. */
import { type AndOr, type PipelineNode, parse } from "unbash";
import { orUndefined } from "../../text/errors.ts";
import { realPath } from "../../workspace/files.ts";
import type { Assignment } from "./driver.ts";
import { checkCalls } from "./permitted.ts";

/** The checks' commands, for a host that judges each step by itself: each command whole, and then its steps. */
export function checkCommandsFor({ commands, program }: Assignment): string[][] {
  return [...commands, ...checkCalls(realPath(program[1]))].map((command) => [command.trim(), ...stepsIn(command)]);
}

export function stepsIn(command: string): string[] {
  const statements = orUndefined(() => parse(command).commands) ?? [];
  return statements.flatMap((each) => stepsOf(each.command)).map(({ pos, end }) => command.slice(pos, end));
}

function stepsOf(node: PipelineNode | AndOr): PipelineNode[] {
  return node.type === "AndOr" || node.type === "Pipeline" ? node.commands.flatMap(stepsOf) : [node];
}
