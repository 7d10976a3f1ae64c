import type { Source } from "../../config/cache.ts";
import { readArgumentUpTo } from "../../workspace/read.ts";
import { describeError } from "../../workspace/user-files.ts";
import { invocation } from "./invocation.ts";

/** The file that an argument names, or stdin for -. Past `limit` it is cut, so its reader must refuse that size. */
export function sourceAt(path: string, limit: number, name = path === "-" ? "stdin" : path): Source {
  const { stdin } = invocation();
  if (stdin && (path === "-" || path === "/dev/stdin")) return { name, bytes: stdin.subarray(0, limit + 1) };

  try {
    return { name, bytes: readArgumentUpTo(path, limit) };
  } catch (cause) {
    throw new Error(describeError(cause, name), { cause });
  }
}
