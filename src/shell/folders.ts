import { resolve } from "node:path";
import { type Effect, INSPECT, OPAQUE } from "./effects.ts";
import { isKnown, type ShellScope } from "./words.ts";

/** Follows `cd`, `pushd` or `popd`. */
export function changeFolder(name: string, args: readonly string[], scope: ShellScope): Effect[] {
  const { cwd, pushed, surroundings } = scope;
  const operands = args[0] === "--" ? args.slice(1) : args;
  const target = destination(name, operands, scope);

  scope.pushed = name === "pushd" ? [...pushed, cwd] : name === "popd" ? pushed.slice(0, -1) : pushed;
  scope.previous = cwd;
  scope.cwd = target;

  // If the folder is still missing when the command runs, the later ones act somewhere else.
  if (target !== undefined && surroundings.typeOf(target) === undefined) return [OPAQUE];
  return name !== "cd" || target === undefined || operands[0] === "-" ? [INSPECT] : [];
}

function destination(name: string, [folder, ...rest]: readonly string[], scope: ShellScope): string | undefined {
  if (folder === undefined) return { cd: scope.surroundings.home, popd: scope.pushed.at(-1) }[name];
  if (name === "popd" || rest.length > 0) return undefined;
  if (folder === "-") return scope.previous;

  const base = folder.startsWith("/") ? "/" : scope.cwd;
  return base !== undefined && isKnown(folder) && !/^[-+]/.test(folder) ? resolve(base, folder) : undefined;
}
