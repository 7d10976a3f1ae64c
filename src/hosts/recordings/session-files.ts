import { readdirSync } from "node:fs";
import { join } from "node:path";
import { decodeExactly } from "../../text/decode.ts";
import { orUndefined } from "../../text/errors.ts";
import { statOf } from "../../workspace/files.ts";
import { readRange } from "../../workspace/read.ts";
import { parseJson } from "../payload.ts";

/** Where to look for recordings. `roots` has each worktree under its given name and its real one. */
export interface Whereabouts {
  readonly roots: readonly string[];
  readonly home: string;
}

/** Most recordings name their folder in the first line, but a long prompt can stand before it. */
const HEAD_BYTES = [8 * 1024, 1024 * 1024];

export function isWithin(folder: string | undefined, roots: readonly string[]): boolean {
  return folder !== undefined && roots.some((root) => `${folder}/`.startsWith(root === "/" ? root : `${root}/`));
}

export function namesIn(folder: string): string[] {
  return orUndefined(() => readdirSync(folder).sort()) ?? [];
}

/** The files whose names match, at most `depth` folders down. */
export function filesIn(folder: string, name: RegExp, depth = 0): string[] {
  return namesIn(folder).flatMap((each) => {
    const path = join(folder, each);
    if (name.test(each) && statOf(path)?.isFile()) return [path];
    return depth > 0 ? filesIn(path, name, depth - 1) : [];
  });
}

/** The first `cwd` field near the start of a JSON Lines file. Inside a string its quotes would be escaped. */
export function recordedFolder(path: string): string | undefined {
  for (const bytes of HEAD_BYTES) {
    const folder = parseJson(/"cwd": ?("(?:[^"\\\n]|\\.){0,4096}")/.exec(startOf(path, bytes))?.[1] ?? "");
    if (typeof folder === "string") return folder;
  }
  return undefined;
}

/** Empty if it is no file that can be read. */
export function startOf(path: string, bytes: number): string {
  if (!statOf(path)?.isFile()) return "";
  return orUndefined(() => decodeExactly(readRange(path, 0, bytes))) ?? "";
}
