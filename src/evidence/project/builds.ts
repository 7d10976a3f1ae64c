/** Whether a command leaves files that others use, so that it must not be ended halfway or run unseen. */
import type { ProjectFiles } from "../../tree/content.ts";
import { type Command, snapshot } from "./files.ts";
import { toolOf } from "./tools.ts";
import { type TracedCall, trace } from "./trace.ts";

const BUILD_NAME = /(?<![a-z])(pre|post|re)?(build|compile|bundle|gen|generate|codegen|install|clean)(?![a-z])/i;

const WRITES = [
  /^(tsc|tsgo|vue-tsc)(?!.* --noEmit( |$))( |$)/,
  /^(tsup|tsdown|unbuild|rollup|webpack|esbuild|babel|swc|protoc|tox|nox|cmake)( |$)/,
  /^(?!echo |make |just |task )\S+ (build|generate|install|clean|ci|sync)( |$)/,
  /^(rm|rimraf|del-cli)(?! (-\S+ )*\S*(coverage|cache)\S*$) /,
];

/** A check is also a build by its name, or by having `outputs`. */
export function builds(
  command: Command & { readonly name?: string; readonly outputs?: readonly string[] },
  files: ProjectFiles,
): boolean {
  if (/^build\b/.test(command.name ?? "") || command.outputs?.length) return true;

  const state = snapshot(files);
  const { first, complete } = trace(command, state);
  return !complete || first.some((step) => stepBuilds(step, state));
}

/** Whether a traced step builds, or leads to one that does. */
export function stepBuilds(step: TracedCall, _files: ProjectFiles): boolean {
  const reached = new Set([step]);
  for (const each of reached) for (const next of each.next) reached.add(next);

  return [...reached].some(
    ({ argv, task = "", next }) =>
      (BUILD_NAME.test(task) && !next.every((each) => toolOf(each.argv))) ||
      WRITES.some((pattern) => pattern.test(argv.join(" "))),
  );
}
