/** The parts of which a host's own tools, those other than its shell, are described. */
import { relative } from "node:path";
import type { ToolCall } from "../session/event.ts";
import { span } from "../shell/cuts.ts";
import { absolute, type Effect } from "../shell/effects.ts";
import { type Fields, textAt } from "./payload.ts";

/** A call as a model wrote it. */
export interface ModelCall {
  readonly name: string;
  readonly cwd: string;
  readonly tool: string;
  readonly input: Fields;
}

/** Its label names the files that it reads or writes, or else its pattern. */
export function nativeCall({ name, cwd, tool, input }: ModelCall, effects: readonly Effect[]): ToolCall {
  const paths = new Set(effects.flatMap((effect) => ("path" in effect ? relative(cwd, effect.path) : [])));
  const subject = paths.size > 0 ? [...paths].join(" ") : (textAt(input, "pattern") ?? "");
  return { name, cwd, effects, label: `${tool} ${subject}`.trim(), identity: identityOf(tool, cwd, input) };
}

/** Equal for two calls that differ only in the order of their input's keys. */
export function identityOf(tool: string, cwd: string, input: Fields): string {
  const ordered = Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([tool, cwd, ordered]);
}

/** A first line or a count that is not a positive number is no bound. */
export function readEffect(path: string, first: unknown, count: unknown): Effect {
  const from = positive(first) ?? 1;
  const limit = positive(count);
  return { kind: "read", path, cuts: [span(from, limit && from + limit - 1)], separator: "\t" };
}

/** Models sometimes write a number as a text. */
export function positive(value: unknown): number | undefined {
  const number = typeof value === "number" || typeof value === "string" ? Math.floor(Number(value)) : 0;
  return number > 0 ? number : undefined;
}

export function editEffect(path: string, old: unknown, fresh: unknown, all = false): Effect {
  if (typeof old !== "string" || typeof fresh !== "string") return { kind: "touch", path };
  return old === "" ? { kind: "write", path, content: fresh } : { kind: "edit", path, old, new: fresh, all };
}

export function searchEffect(cwd: string, path: string | undefined): Effect {
  return { kind: "search", cwd, paths: [absolute(cwd, path || ".")], closed: false };
}
