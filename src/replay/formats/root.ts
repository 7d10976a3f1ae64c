import { posix } from "node:path";
import type { RawEntry } from "./run.ts";

export const MOVES = /\b(cd|pushd|popd)\b/;

const DEFAULT_ROOT = "/testbed";
const SYSTEM = /^\/(bin|dev|etc|lib|lib64|opt|proc|run|sbin|sys|tmp|usr|var)(\/|$)/;
/** Benchmarks check a repository out as /workspace/OWNER__NAME, and agents put their scratch files beside it. */
const CHECKOUT = /^\/workspace\/[^/]+__[^/]+/;
const PROJECT = /^\/(?:home|Users)\/[^/]+(?:\/[^/]+(?=\/))?|^\/[^/]+/;
/** How many times as often another folder must be used to count for more than the one that the run announces. */
const OUTVOTED = 4;

/** The folder that the task names or the shell starts in, unless the calls plainly work in another. */
export function inferRoot(items: readonly RawEntry[]): string {
  const named = items.map(pathsIn).filter((paths) => paths !== undefined);
  const paths = named.flat().filter((path) => !SYSTEM.test(path));
  const [busiest, uses = 0] = busiestFolder(paths) ?? [];

  const announced = namedInTask(items) ?? startOf(items);
  if (announced === undefined || announced === "/") return busiest ?? announced ?? DEFAULT_ROOT;

  const isInside = (path: string) => `${path}/`.startsWith(`${announced}/`);
  const inside = named.filter((each) => each.length === 0 || each.some(isInside)).length;
  return busiest !== undefined && uses > inside * OUTVOTED && uses > OUTVOTED ? busiest : announced;
}

/** Where the shell started, if a command tells before any has moved it. */
export function startOf(items: readonly RawEntry[]): string | undefined {
  for (const item of items) {
    if (item.kind !== "shell") continue;
    if (item.folder?.startsWith("/")) return posix.resolve(item.folder);
    if (MOVES.test(item.command)) return undefined;

    const told = item.leftIn ?? (/^pwd\b/.test(item.command) ? item.result.output.split("\n", 1)[0] : undefined);
    if (told?.startsWith("/")) return posix.resolve(told);
  }
}

function namedInTask(items: readonly RawEntry[]): string | undefined {
  const task = items.find((item) => item.kind === "prompt")?.text ?? "";
  const [, folder] = /(?:<uploaded_files>\s*|Regular source code files in )(\/[^\s<]+)/.exec(task) ?? [];
  return folder === undefined ? undefined : posix.resolve(folder);
}

/** The absolute paths that a call names. Undefined for what is no call on files. */
function pathsIn(item: RawEntry): string[] | undefined {
  if (item.kind === "native" && item.path !== undefined) return item.path.startsWith("/") ? [item.path] : [];
  if (item.kind !== "shell") return undefined;

  const [firstLine = ""] = item.command.split("\n", 1);
  const paths = firstLine.match(/(?<=^|\s)\/[\w.@+-]+(?:\/[\w.@+-]*)*/g) ?? [];
  return paths.map((path) => (firstLine.includes(`cd ${path}`) ? `${path}/` : path));
}

function busiestFolder(paths: readonly string[]): [folder: string, uses: number] | undefined {
  const hasCheckout = paths.some((path) => CHECKOUT.test(path));
  const uses = new Map<string, number>();
  for (const path of paths) {
    const [folder] = CHECKOUT.exec(path) ?? PROJECT.exec(path) ?? [];
    if (folder === undefined || /^\/[^/]*\./.test(folder) || (hasCheckout && folder === "/workspace")) continue;
    uses.set(folder, (uses.get(folder) ?? 0) + 1);
  }
  return [...uses].sort(([, a], [, b]) => b - a)[0];
}
