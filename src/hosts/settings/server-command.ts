import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../payload.ts";
import { isOurProgram, type Scope } from "./hook-command.ts";

export const SERVER_NAME = "holdstrue";

/** How a host starts the MCP server. It uses no shell. */
export interface ServerCommand {
  readonly command: string;
  readonly args: readonly string[];
}

export function personalLaunch(node: string, script: string): ServerCommand {
  return { command: node, args: [script, "mcp"] };
}

/** Finds holdstrue in the project or on the PATH, and without it ends at once. It has no `${`, which a host expands. */
export const TEAM_LAUNCH: ServerCommand = {
  command: "sh",
  args: [
    "-c",
    'PATH="$PATH:$(git rev-parse --show-toplevel 2>/dev/null)/node_modules/.bin"; command -v holdstrue >/dev/null && command -v node >/dev/null || exit 0; exec holdstrue mcp',
  ],
};

/** The program and arguments of a server's entry. */
export function wordsOf({ command, args }: Fields): string[] {
  return [command, ...(Array.isArray(args) ? args : [])].map(String);
}

/** Undefined unless the entry starts the server just as `init` has it. Any other is the user's own. */
export function scopeOfServer(entry: Fields): Scope | undefined {
  const words = wordsOf(entry);
  if (isDeepStrictEqual(words, [TEAM_LAUNCH.command, ...TEAM_LAUNCH.args])) return "team";

  const [node = "", script = "", ...rest] = words;
  return isOurProgram(node, script) && isDeepStrictEqual(rest, ["mcp"]) ? "personal" : undefined;
}
