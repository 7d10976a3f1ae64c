import type { Source } from "../config/cache.ts";
import { readArgumentUpTo } from "../workspace/read.ts";
import { describeError } from "./files.ts";

/** The file that an argument names, or stdin for -. Past `limit` it is cut, so its reader must refuse that size. */
export function sourceAt(path: string, limit: number, name = path === "-" ? "stdin" : path): Source {
  try {
    return { name, bytes: readArgumentUpTo(path, limit) };
  } catch (cause) {
    throw new Error(describeError(cause, name), { cause });
  }
}
