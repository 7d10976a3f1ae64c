import type { Source } from "../../config/cache.ts";
import { statOf } from "../../workspace/files.ts";
import { readNamed } from "../../workspace/user-files.ts";
import { invocation } from "./invocation.ts";

/** The file that an argument names, or stdin for -. Past `limit` it is cut, so its reader must refuse that size. */
export function sourceAt(path: string, limit: number, name = path === "-" ? "stdin" : path): Source {
  const { stdin } = invocation();
  if (stdin && (path === "-" || path === "/dev/stdin")) return { name, bytes: stdin.subarray(0, limit + 1) };

  return readNamed(path, limit, name);
}

/** An argument that is a file, - for stdin, or the text itself. */
export function sourceOf(request: string, limit: number): Source {
  const isFile = statOf(request) !== undefined || /^\S+\.(md|markdown|txt)$|^[./~][^\s]*\/\S+$/i.test(request);
  if (request !== "-" && !isFile) return { name: "the request", bytes: Buffer.from(request) };

  return sourceAt(request, limit);
}
