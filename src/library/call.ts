import { relative, resolve } from "node:path";
import { editEffect, positive, searchEffect } from "../hosts/native-call.ts";
import type { Result, ToolCall } from "../session/event.ts";
import { span } from "../shell/cuts.ts";
import { absolute, type Effect, OPAQUE } from "../shell/effects.ts";
import type { Action, Call, CallResult } from "./api.ts";

export function toolCallOf(call: Call, cwd: string): ToolCall {
  if (call.kind === "shell") return { name: call.id, cwd: resolve(cwd, call.cwd ?? "."), command: call.command };

  const { id, tool = call.kind, ...rest } = call;
  const effect = effectOf(call, cwd);
  const subject = "path" in effect ? relative(cwd, effect.path) : call.kind === "search" ? call.pattern : "";
  return {
    name: id,
    cwd,
    effects: [effect],
    label: `${tool} ${subject}`.trim(),
    identity: JSON.stringify([tool, cwd, rest]),
  };
}

function effectOf(action: Action, cwd: string): Effect {
  switch (action.kind) {
    case "read": {
      const cuts = [span(positive(action.from) ?? 1, positive(action.to))];
      return { kind: "read", path: absolute(cwd, action.path), cuts, separator: action.separator };
    }
    case "write":
      return { kind: "write", path: absolute(cwd, action.path), content: action.content };
    case "edit":
      return editEffect(absolute(cwd, action.path), action.old, action.new, action.all);
    case "search":
      return searchEffect(cwd, action.path);
    case "inspect":
    case "ask":
    case "delegate":
      return { kind: action.kind };
    default:
      return OPAQUE;
  }
}

/** A pointer in the place of a command would leave a lasting shell in the wrong folder. */
export function isReplaceable(call: Call): boolean {
  return call.kind !== "shell" || call.cwd === undefined || !/\b(cd|pushd|popd)\b/.test(call.command);
}

export function resultOf(call: Call, cwd: string, { output, cut, exitCode }: CallResult): Result {
  const exit = { code: exitCode, output: () => ({ text: output, whole: !cut }) };
  return { call: toolCallOf(call, cwd), output, cut, shown: true, replaceable: true, exit };
}
