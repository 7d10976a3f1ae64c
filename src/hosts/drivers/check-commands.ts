/** Apart from permitted.ts, which a plugin loads, so that the shell's parser stays out of the plugin. */
import { type AndOr, type PipelineNode, parse } from "unbash";
import { orUndefined } from "../../text/errors.ts";
import { realPath } from "../../workspace/files.ts";
import type { Assignment } from "./driver.ts";
import { checkCalls } from "./permitted.ts";

/** The checks' commands, for a host that judges each step by itself: each command whole, and then its steps. */
export function checkCommandsFor({ commands, program }: Assignment): string[][] {
  return [...commands, ...checkCalls(realPath(program[1]))].map((command) => {
    const statements = orUndefined(() => parse(command).commands) ?? [];
    const steps = statements.flatMap((each) => stepsOf(each.command));
    return [command.trim(), ...steps.map(({ pos, end }) => command.slice(pos, end))];
  });
}

function stepsOf(node: PipelineNode | AndOr): PipelineNode[] {
  return node.type === "AndOr" || node.type === "Pipeline" ? node.commands.flatMap(stepsOf) : [node];
}
