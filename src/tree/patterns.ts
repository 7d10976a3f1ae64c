import { posix } from "node:path";
import picomatch from "picomatch";
import type { Check } from "../config/config.ts";
import type { Coverage } from "./coverage.ts";

export function coverageOf({ inputs, cwd }: Check, behind: readonly string[]): Coverage {
  const negated = inputs.filter((pattern) => pattern.startsWith("!"));
  return {
    included: sourceOf(
      inputs.filter((pattern) => !negated.includes(pattern)),
      cwd,
    ),
    excluded: sourceOf(
      negated.map((pattern) => pattern.slice(1)),
      cwd,
    ),
    behind,
  };
}

/** For patterns from the root, among which one that starts with "!" leaves files out. */
export function selectorOf(patterns: readonly string[]): (path: string) => boolean {
  return select(patterns, "s");
}

/** As `selectorOf`, for patterns that must not miss a file: they select in any case of its letters. */
export function broadSelectorOf(patterns: readonly string[]): (path: string) => boolean {
  return select(patterns, "si");
}

function select(patterns: readonly string[], flags: string): (path: string) => boolean {
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!"));
  const unwanted = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  const isWanted = matcherOf(wanted, "", flags);
  const isUnwanted = matcherOf(unwanted, "");
  return (path) => (wanted.length > 0 ? isWanted(path) : unwanted.length > 0) && !isUnwanted(path);
}

/** An accented letter matches whether it is written as one character or as two. */
export function matcherOf(patterns: readonly string[], cwd: string, flags = "s"): (path: string) => boolean {
  const source = sourceOf(patterns, cwd);
  const pattern = source === undefined ? undefined : new RegExp(source, flags);
  return (path) => pattern?.test(path.normalize()) ?? false;
}

function sourceOf(patterns: readonly string[], cwd: string): string | undefined {
  const globs = patterns.flatMap((pattern) => readings(pattern.normalize(), cwd.normalize()));
  return globs.map((glob) => picomatch.makeRe(glob, { dot: true, nonegate: true }).source).join("|") || undefined;
}

/**
 * All that a person may mean by a pattern. As in .gitignore, one with no slash matches at any depth, and a folder
 * stands for all that is in it. It may start from the root or from the check's folder.
 */
function readings(written: string, cwd: string): string[] {
  const pattern = written.replace(/\\(?=[\w*])/g, "/").replace(/(?<=.)\/+$/, "");
  const anywhere = !pattern.includes("/") && !/^\.\.?$/.test(pattern);
  const folders = pattern.startsWith("/") ? ["."] : [".", cwd.replace(/[()[\]{}*?!+@]/g, "\\$&")];
  const globs = anywhere ? [`**/${pattern}`] : folders.map((folder) => posix.join(".", folder, pattern));
  return [...new Set(globs)].flatMap((glob) => (/^\.\/?$/.test(glob) ? ["**"] : [glob, `${glob}/**`]));
}
