import { dirname } from "node:path";
import { decode } from "../../text/decode.ts";
import { orUndefined } from "../../text/errors.ts";
import { isPlainFile } from "../../tree/kinds.ts";
import { onDisk } from "../../tree/paths.ts";
import { realPath } from "../../workspace/files.ts";
import { readTreeFileUpTo } from "../../workspace/read.ts";

const MAX_BYTES = 1024 * 1024;
const MAX_MEAN_LINE = 500;

const NOT_THE_PROJECTS = /(^|\/)(node_modules|vendor|site-packages|\.holdstrue|\.yarn)\//;
const NOT_CODE =
  /\.(md|mdx|rst|txt|adoc|csv|tsv|log|svg|map|snap|lock|sum|pem|key|min\.\w+|png|jpe?g|gif|ico|webp|woff2?|ttf|pdf|zip|gz|wasm)$|[-.]lock\.(json|ya?ml)$|(^|\/)(\.env[^/]*|LICEN[CS]E[^/.]*)$/i;

/** By a file's path and its hash in a listing. A link is never followed: what it leads to is listed, or is not ours. */
export function isIndexed(path: string, hash: string): boolean {
  return isPlainFile(hash) && !NOT_THE_PROJECTS.test(path) && !NOT_CODE.test(path);
}

/** Undefined for a file that is gone, too large, or behind a link. */
export function readSource(root: string, path: string): Buffer | undefined {
  const file = onDisk(root, path);
  if (typeof file === "string" && realPath(dirname(file)) !== dirname(file)) return undefined;

  const bytes = orUndefined(() => readTreeFileUpTo(file, MAX_BYTES));
  return bytes && bytes.length <= MAX_BYTES ? bytes : undefined;
}

/** Undefined for what is too large, binary or minified. */
export function textOf(bytes: Buffer | undefined): string | undefined {
  if (!bytes || bytes.length > MAX_BYTES) return undefined;

  const text = decode(bytes);
  const isMinified = text.length > 10 * MAX_MEAN_LINE && text.length > text.split("\n").length * MAX_MEAN_LINE;
  return isMinified || text.includes("\0") ? undefined : text;
}
