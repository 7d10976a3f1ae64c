/**
 * The calls of a project's tools that an agent may make: on paths in the worktree, and with known options alone. Most
 * of these tools have an option that runs any command, so a host's rule that ends in `*` would permit too much.
 */
import { asPattern } from "../../text/patterns.ts";

export interface PermittedTool {
  /** The ways to start it. */
  readonly starts: readonly string[];
  /** As in `KnownTool`. */
  readonly options: string;
  /** An option that it must be given. */
  readonly required?: string;
}

/** A call's output may be piped into these. */
export const CUTTERS = ["tail", "head"];

/** These two are for a class of characters. None means anything to a shell, but for brackets, which match a file's name. */
const LETTERS = "\\w\u00a1-\ud7ff";
const IN_NAME = String.raw`${LETTERS}.:,=@+\[\]-`;
/** Never `..`, an option or a file of more arguments. Go has `...` for all packages below. */
const NAME = String.raw`\.?[${LETTERS}][${IN_NAME}]*|\.|\.\.\.`;
const BELOW = String.raw`(?:/(?:${NAME}|[\[@+][${LETTERS}][${IN_NAME}]*))*/?`;
/** Such as a test's name, in quotes. */
const PHRASE = `'[${LETTERS}^][ |()$${IN_NAME}]*'|"[${LETTERS}^][ |()${IN_NAME}]*"`;

export function isToolCall(command: string, tools: readonly PermittedTool[], root: string): boolean {
  return tools.some((tool) => patternOf(tool, root).test(command.trim()));
}

function patternOf({ starts, options, required }: PermittedTool, root: string): RegExp {
  const known = options.trim().split(/\s+/);
  const valued = known.filter((option) => option.endsWith("="));
  const bare = known.map((option) => option.replace(/=$/, ""));

  const path = `(?:${NAME}${/^[\w./@+-]+$/.test(root) ? `|${asPattern(root)}` : ""})${BELOW}`;
  // If a word could match in two ways, a long command would take for ever to refuse.
  const word = `${path}|'${path}'|"${path}"|(?!'${path}'|"${path}")(?:${PHRASE})`;
  const args = `(?: (?:${bare.join("|")}|(?:${valued.join("|")})?(?:${word})))*`;
  const parts = [
    `(?:cd ${path} && )?`,
    `(?:${starts.map(asPattern).join("|")})`,
    required ? `${args} ${required}${args}` : args,
    String.raw`(?: 2>&1)?(?: \| (?:${CUTTERS.join("|")}) -(?:n )?\d+)?`,
  ];
  return new RegExp(`^${parts.join("")}$`);
}
