import type { ToolCall } from "../../session/event.ts";
import { absolute, type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { parsePatch } from "../../shell/patch.ts";
import { editEffect, type ModelCall, nativeCall, readEffect, searchEffect } from "../native-call.ts";
import { type Fields, listAt, textAt } from "../payload.ts";

/** Tools that change no file. */
const HARMLESS = /^(todo(read|write)|web(fetch|search)|codesearch|skill|lsp|plan_\w+|invalid|StructuredOutput)$/;

export function readCall(invocation: ModelCall): ToolCall {
  const { name, cwd, tool, input } = invocation;
  const command = tool === "bash" ? textAt(input, "command") : undefined;
  if (command === undefined) return nativeCall(invocation, effectsOf(invocation));

  const folder = textAt(input, "workdir");
  return { name, cwd: folder ? absolute(cwd, folder) : cwd, command };
}

function effectsOf({ cwd, tool, input }: ModelCall): Effect[] {
  if (tool === "grep" || tool === "glob" || tool === "list") return [searchEffect(cwd, textAt(input, "path"))];
  if (tool === "apply_patch" || tool === "patch") return parsePatch(textAt(input, "patchText") ?? "", cwd);
  if (tool === "task") return [{ kind: "delegate" }];
  if (tool === "question") return [{ kind: "ask" }];
  if (HARMLESS.test(tool)) return [INSPECT];

  const named = textAt(input, "filePath");
  return named === undefined ? [OPAQUE] : fileEffects(tool, input, absolute(cwd, named));
}

function fileEffects(tool: string, input: Fields, path: string): Effect[] {
  const edit = (each: Fields) => editEffect(path, each.oldString, each.newString, each.replaceAll === true);
  switch (tool) {
    case "read":
      return [readEffect(path, input.offset, input.limit)];
    case "write":
      return [{ kind: "write", path, content: textAt(input, "content") }];
    case "edit":
      return [edit(input)];
    case "multiedit":
      return listAt(input, "edits").map(edit);
    default:
      return [OPAQUE];
  }
}
