import type { ToolCall } from "../../session/event.ts";
import { absolute, type Effect, OPAQUE } from "../../shell/effects.ts";
import { shellQuote } from "../../shell/quote.ts";
import { type Fields, fieldsAt, isFields, parseJson, textAt } from "../payload.ts";
import { readCall } from "./tools.ts";

const SHELLS = /^(exec_command|shell_command|shell|container\.exec|local_shell_call)$/;

/** A call as the model wrote it. */
export interface CodexRequest {
  readonly tool: string;
  /** Free text, such as a patch or a script, is at `input`. */
  readonly input: Fields;
}

export function readRequest(item: Fields): CodexRequest {
  const tool = (textAt(item, "namespace") ?? "").replace(/^functions$/, "") + (textAt(item, "name") ?? item.type);
  if (item.type === "local_shell_call") return { tool, input: fieldsAt(item, "action") };

  const parsed = parseJson(textAt(item, "arguments") ?? "");
  return { tool, input: isFields(parsed) ? parsed : { input: item.input ?? item.arguments } };
}

export function toolCall(name: string, { tool, input }: CodexRequest, sessionFolder: string): ToolCall {
  const folder = textAt(input, "workdir") || textAt(input, "working_directory");
  const cwd = folder ? absolute(sessionFolder, folder) : sessionFolder;
  if (tool === "apply_patch") return patchCall(name, textAt(input, "input") ?? "", cwd);
  if (tool === "write_stdin") return nativeCall(name, cwd, { tool, input }, [input.chars ? OPAQUE : { kind: "wait" }]);

  const words = SHELLS.test(tool) ? (input.cmd ?? input.command) : undefined;
  if (Array.isArray(words) && words[0] === "apply_patch") return patchCall(name, String(words[1]), cwd);

  const command = commandOf(words);
  return command === undefined
    ? readCall({ tool_use_id: name, tool_name: tool, tool_input: input }, cwd)
    : { name, cwd, command };
}

export function nativeCall(name: string, cwd: string, { tool, input }: CodexRequest, effects: Effect[]): ToolCall {
  return { name, cwd, label: tool, identity: JSON.stringify([tool, cwd, input]), effects };
}

export function patchCall(name: string, patch: string, cwd: string): ToolCall {
  return readCall({ tool_use_id: name, tool_name: "apply_patch", tool_input: { command: patch } }, cwd);
}

/** A command is a text, or a program's arguments. Those are mostly a shell's, with the text last. */
export function commandOf(value: unknown): string | undefined {
  if (!Array.isArray(value)) return typeof value === "string" ? value : undefined;

  const words = value.filter((word) => typeof word === "string");
  const [program = "", flag = "", script] = words;
  const wrapped = words.length === 3 && /(^|\/)(ba|z|da)?sh$/.test(program) && /^-l?c$/.test(flag);
  return wrapped ? script : words.map(shellQuote).join(" ");
}
