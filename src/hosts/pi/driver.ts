import { patternsFor } from "../drivers/denials.ts";
import type { Assignment } from "../drivers/driver.ts";
import { modelFailure } from "../drivers/model-failure.ts";
import { readRule } from "../drivers/permitted.ts";
import { isSimple, NOT_PERMITTED } from "../drivers/permitted-commands.ts";
import type { ProgressUpdate } from "../drivers/progress.ts";
import { type AgentOutcome, outcome } from "../drivers/supervise.ts";
import { type Fields, fieldsAt, numberAt, textAt, textsIn } from "../payload.ts";
import { type Meter, pluginDriver } from "../plugin/driver.ts";
import { sum } from "../recordings/steps.ts";
import { ONLY_FILES } from "./permissions.ts";
import { piSetup } from "./setup.ts";

const LOG_IN = "pi auth login";

export const piDriver = pluginDriver({
  host: piSetup,
  advice: "Look for an extension of yours that fails as pi starts.",
  logIn: LOG_IN,
  args,
  reader,
});

function args({ access, allow, model }: Assignment, plugin: string): string[] {
  const named = allow.map((rule) => readRule(rule).tool);
  const tools = ["read", "grep", "find", "ls", "bash", ...(access === "write" ? ["edit", "write"] : []), "holdstrue_*"];
  return [
    // The project's own extensions are code that an earlier attempt could have written.
    ...["--mode", "json", "--no-approve", "--extension", plugin],
    ...["--tools", [...new Set([...tools, ...named])].join()],
    ...(named.some((tool) => tool.startsWith("mcp__")) ? [] : ["--no-mcp"]),
    ...(model === undefined ? [] : ["--model", model]),
  ];
}

function reader(meter: Meter): (line: Fields) => ProgressUpdate[] {
  const inputs = new Map<unknown, Fields>();
  return (line) => {
    if (line.type === "tool_execution_start") inputs.set(line.toolCallId, fieldsAt(line, "args"));
    const hasFailed = line.type === "tool_execution_end" && line.isError;
    return hasFailed ? readFailure(line, inputs.get(line.toolCallId) ?? {}) : read(line, meter);
  };
}

/** The refusals are our plugin's. It permits a command that is not simple only with all others. */
function readFailure(line: Fields, input: Fields): ProgressUpdate[] {
  const id = textAt(line, "toolCallId");
  const tool = textAt(line, "toolName") ?? "";
  const [text = ""] = textsIn(fieldsAt(line, "result").content);
  if (text.startsWith(ONLY_FILES))
    return [{ kind: "denied", call: { id, call: `${tool} ${textAt(input, "path")}`, allow: [tool] } }];
  if (!text.startsWith(NOT_PERMITTED)) return [];

  const call = textAt(input, "command") ?? "";
  const command = call.trim().replace(/ 2>&1$/, "");
  return [{ kind: "denied", call: { id, call, allow: isSimple(command) ? patternsFor(tool, command) : [tool] } }];
}

function read(line: Fields, meter: Meter): ProgressUpdate[] {
  if (line.type === "session") return [{ kind: "session", id: textAt(line, "id") ?? "" }];
  if (line.type === "tool_execution_end" && line.isError === false) return [{ kind: "call" }];
  if (line.type === "compaction_end")
    return meter({ ...usageIn(fieldsAt(fieldsAt(line, "result"), "usage")), continues: false });

  const message = fieldsAt(line, "message");
  if (line.type !== "message_end" || message.role !== "assistant") return [];

  const continues = message.stopReason === "toolUse";
  const text = textsIn(message.content).join("\n");
  const updates = meter({ ...usageIn(fieldsAt(message, "usage")), continues });
  if (message.stopReason !== "error") updates.unshift({ kind: "answer" });
  if (text !== "") updates.push({ kind: "message", text });
  // pi exits with 0 whatever happened. It may yet try again, and then a later result takes the place of this one.
  return continues ? updates : [...updates, { kind: "result", outcome: outcomeOf(message) }];
}

function usageIn(usage: Fields): { tokens: number; cost: number } {
  const tokens = sum([usage.input, usage.output, usage.cacheRead, usage.cacheWrite]);
  return { tokens, cost: numberAt(fieldsAt(usage, "cost"), "total") ?? 0 };
}

function outcomeOf(message: Fields): AgentOutcome {
  if (message.stopReason === "stop") return { how: "finished" };
  if (message.stopReason === "length") return outcome("exhausted", "The agent's answer was cut off at its limit.");

  const error = textAt(message, "errorMessage") ?? String(message.stopReason);
  const status = /(?:^|error \(|"code\\*": ?)([45]\d\d)\b/.exec(error)?.[1];
  return modelFailure({ message: error, status: Number(status) || undefined }, LOG_IN);
}
