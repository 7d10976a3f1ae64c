/** Questions about traced steps that hold whatever the tool. */
import type { ProjectFiles } from "../../tree/content.ts";
import { leadingOptions, type ProgramCall } from "./calls.ts";
import { locate } from "./files.ts";
import type { TracedCall } from "./trace.ts";

const IDLE = /^(echo|printf|true|false|exit|:|set|export|unset|sleep|test|\[|info|\$\(info .*)$/;
const INTERPRETER = /^(node|tsx|ts-node|babel-node|zx|jiti|esno|python[\d.]*|ruby|perl)$/;

/** Whether a step is a program that does something itself, and no task or script that leads to others. */
export function works({ argv, next, places, task, parts }: TracedCall): boolean {
  const isEmptyTask = argv[0] === "npm" && task !== undefined && parts !== undefined;
  return next.length === 0 && !places && !isEmptyTask && !IDLE.test(argv[0] ?? "");
}

/** The steps from `first` on that can be reached through those which `enters` accepts. */
export function reachable(first: readonly TracedCall[], enters = (_step: TracedCall) => true): TracedCall[] {
  const reached = new Set(first.filter(enters));
  for (const step of reached) for (const next of step.next.filter(enters)) reached.add(next);
  return [...reached];
}

/** The project's file that a call runs as a program. */
export function programFileOf({ argv, cwd }: ProgramCall): string | undefined {
  const [name = "", ...args] = argv;
  if (!INTERPRETER.test(name)) return name.includes("/") ? locate(cwd, name) : undefined;

  const [file] = leadingOptions(args, "-r --require --import --loader --env-file --conditions -W -X").rest;
  return file === undefined ? undefined : locate(cwd, file);
}

/** The texts of the script or task that a step runs. */
export function scriptsOf({ parts = [], next }: TracedCall, files: ProjectFiles): string[] {
  return next.length > 0 ? parts.flatMap((part) => part.read(files) ?? []) : [];
}
