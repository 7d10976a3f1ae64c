/**
 * The calls of a project's tools that an agent may make: on paths in the worktree, and with known options alone. Most
 * of these tools have an option that runs any command, so a host's rule that ends in `*` would permit too much.
 */
import { asPattern } from "../../text/patterns.ts";
import type { KnownTool } from "./known-tools.ts";

export interface PermittedTool {
  /** The ways to start it. */
  readonly starts: readonly string[];
  /** A regular expression for a whole command. */
  readonly pattern: string;
}

const LAST_LINES = String.raw`(?:tail|head) -(?:n )?\d+`;

/** These two are for a class of characters. None means anything to a shell, but for brackets, which match a file's name. */
const LETTERS = "\\w\u00a1-\ud7ff";
const IN_NAME = String.raw`${LETTERS}.:,=@+\[\]-`;
/** Never `..`, an option or a file of more arguments. Go has `...` for all packages below. */
const NAME = String.raw`\.?[${LETTERS}][${IN_NAME}]*|\.|\.\.\.`;
const BELOW = String.raw`(?:/(?:${NAME}|[\[@+][${LETTERS}][${IN_NAME}]*))*/?`;
/** Such as a test's name, in quotes. */
const PHRASE = `'[${LETTERS}^][ |()$${IN_NAME}]*'|"[${LETTERS}^][ |()${IN_NAME}]*"`;

/** For a host that judges each step of a pipeline by itself. */
export const CUTTING: PermittedTool = { starts: ["tail", "head"], pattern: LAST_LINES };

export function permittedTool(
  starts: readonly string[],
  { options, writing = "", checkOnly }: Omit<KnownTool, "command">,
  access: "read" | "write",
  root: string,
): PermittedTool {
  const known = `${options} ${access === "write" ? writing : ""}`.trim().split(/\s+/);
  const valued = known.filter((option) => option.endsWith("="));
  const bare = known.map((option) => option.replace(/=$/, ""));

  const path = `(?:${NAME}${/^[\w./@+-]+$/.test(root) ? `|${asPattern(root)}` : ""})${BELOW}`;
  // If a word could match in two ways, a long command would take for ever to refuse.
  const word = `${path}|'${path}'|"${path}"|(?!'${path}'|"${path}")(?:${PHRASE})`;
  const args = `(?: (?:${bare.join("|")}|(?:${valued.join("|")})?(?:${word})))*`;
  const parts = [
    `(?:cd ${path} && )?`,
    `(?:${starts.map(asPattern).join("|")})`,
    checkOnly && access === "read" ? `${args} ${checkOnly}${args}` : args,
    String.raw`(?: 2>&1)?(?: \| ${LAST_LINES})?`,
  ];
  return { starts, pattern: parts.join("") };
}

export function isToolCall(command: string, tools: readonly Pick<PermittedTool, "pattern">[]): boolean {
  return tools.some(({ pattern }) => new RegExp(`^${pattern}$`).test(command.trim()));
}
