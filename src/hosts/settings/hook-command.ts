import { shellQuote } from "../../shell/quote.ts";
import type { Setup } from "./setup.ts";

/** Whom a hook is for. One person's names the files of their machine, and the team's names none. */
export type Scope = "personal" | "team";

export function personalCommand({ name }: Setup, node: string, script: string): string {
  return `${shellQuote(node)} ${shellQuote(script)} hook ${name}`;
}

/** A driver sets this to `run` for its host, and the hooks that `init` installed then do nothing. */
export const HOOKS_VARIABLE = "HOLDSTRUE_HOOKS";

export function standsAside(environment: NodeJS.ProcessEnv): boolean {
  return environment[HOOKS_VARIABLE] === "run";
}

/** The hook that a driver passes for one run. */
export function drivenCommand(setup: Setup, node: string, script: string): string {
  return `${HOOKS_VARIABLE}=own ${personalCommand(setup, node, script)}`;
}

const IF_INSTALLED = "command -v holdstrue >/dev/null && command -v node >/dev/null || exit 0";

/** Finds holdstrue in the project or on the PATH, and without it does nothing. */
export function teamCommand({ name, rootExpression }: Setup): string {
  return `sh -c 'PATH="$PATH:${rootExpression}/node_modules/.bin"; ${IF_INSTALLED}; exec holdstrue hook ${name}'`;
}

const PATH_WORD = String.raw`(/[\w./:@-]+|'/(?:[^']|'\\'')*')`;
const PERSONAL = new RegExp(String.raw`^${PATH_WORD} ${PATH_WORD} hook [\w-]+$`);
const TEAM = /^sh -c 'PATH="\$PATH:[^":]+\/node_modules\/\.bin"; ([^;]+); exec holdstrue hook [\w-]+'$/;

/** Undefined unless the whole command is as `init` writes it. One that merely runs holdstrue is the user's own. */
export function scopeOf(command: string): Scope | undefined {
  if (TEAM.exec(command)?.[1] === IF_INSTALLED) return "team";

  const [, node = "", script = ""] = PERSONAL.exec(command) ?? [];
  return isOurProgram(unquoted(node), unquoted(script)) ? "personal" : undefined;
}

function unquoted(word: string): string {
  return word.startsWith("'") ? word.slice(1, -1).replaceAll("'\\''", "'") : word;
}

/** Whether these are the full paths of a Node and of a copy of holdstrue. */
export function isOurProgram(node: string, script: string): boolean {
  const isNode = /^(\/.*)?\/node[^/]*$/s.test(node) || node === process.execPath;
  return isNode && script.startsWith("/") && script.endsWith("/holdstrue.cjs");
}
