import type { ParsedScript, Word, WordPart } from "unbash";
import { absolute } from "./effects.ts";

/** What expanding a word needs from outside the command line. */
export interface ShellSurroundings {
  readonly home: string;
  /** The names in a folder, or undefined when they cannot be known. */
  list(folder: string): readonly string[] | undefined;
  typeOf(path: string): "file" | "folder" | "link" | undefined;
  /** The root of the worktree that a folder is in, if it is known. */
  ownerOf(folder: string): string | undefined;
}

export interface ShellScope {
  /** Undefined after a `cd` that could not be followed. */
  cwd: string | undefined;
  /** What `cd -` and `popd` go back to. */
  previous?: string;
  pushed: readonly (string | undefined)[];
  readonly variables: Map<string, string>;
  readonly surroundings: ShellSurroundings;
}

/** No real argument holds a NUL, so it marks one whose value only the running shell knows. */
export const UNKNOWN = "\0";
const MAX_MATCHES = 200;
const MAX_BRACES = 2;

export function isKnown(arg: string): boolean {
  return !arg.includes(UNKNOWN);
}

/** A text with its unknown expansions left as they were written. */
export function asWritten(text: string): string {
  return text.replaceAll(UNKNOWN, "");
}

/** The arguments that a word becomes. */
export function expand(word: Word, scope: ShellScope): string[] {
  const parts = word.parts ?? [];
  const braces = parts.findIndex(
    ({ type, text }) => type === "BraceExpansion" && /^\{[\w./,-]*,[\w./,-]*\}$/.test(text),
  );
  const choices = parts[braces]?.text.slice(1, -1).split(",");
  if (choices && parts.filter(({ type }) => type === "BraceExpansion").length <= MAX_BRACES) {
    const chosen = (value: string) => parts.with(braces, { type: "Literal", pos: 0, end: 0, text: value, value });
    return choices.flatMap((choice) => expand({ ...word, parts: chosen(choice) }, scope));
  }

  const value = parts.length === 0 ? word.value : parts.map((part) => expandPart(part, scope, false)).join("");
  if (!isKnown(value)) return [value];

  if (/^~[^/]/.test(word.text)) return [UNKNOWN + value];
  const path = word.text.startsWith("~") ? scope.surroundings.home + value.slice(1) : value;
  if (!parts.some((part) => part.type === "Glob")) return [path];

  // Without its quotes, the pattern would not tell these characters from its own.
  const hasQuotedWildcard = parts.some(
    (part) => part.type !== "Glob" && /[*?[\]]/.test(expandPart(part, scope, false)),
  );
  return hasQuotedWildcard ? [UNKNOWN + path] : matchGlob(path, scope);
}

/** The text of a word or here-document, where nothing is split or matched against files. */
export function expandText(parts: readonly WordPart[], scope: ShellScope): string {
  return parts.map((part) => expandPart(part, scope, true)).join("");
}

function expandPart(part: WordPart, scope: ShellScope, quoted: boolean): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
    case "Glob":
      return part.value;
    case "DoubleQuoted":
      return expandText(part.parts, scope);
    case "SimpleExpansion":
    case "ParameterExpansion":
    case "CommandExpansion": {
      const value = expansionOf(part.text, scope);
      return value !== undefined && (quoted || /^[^\s*?[]+$/.test(value)) ? value : UNKNOWN + part.text;
    }
    default:
      return UNKNOWN + part.text;
  }
}

function expansionOf(text: string, { cwd, variables, surroundings }: ShellScope): string | undefined {
  if (/^\$(PWD|\{PWD\}|\(pwd\))$/.test(text)) return cwd;
  if (text === "$(git rev-parse --show-toplevel)") return cwd && surroundings.ownerOf(cwd);
  return variables.get(/^\$\{?(\w+)\}?$/.exec(text)?.[1] ?? "");
}

/** A range of letters depends on the locale. */
const CHARACTER_SET = /\[[!^]?(?:0-9|[\w.])+\]/g;

/** Expands `*`, `?` and a plain `[…]` in the last segment of a path. Other patterns stay unknown. */
function matchGlob(pattern: string, scope: ShellScope): string[] {
  const folder = pattern.slice(0, pattern.lastIndexOf("/") + 1);
  const name = pattern.slice(folder.length);
  const simple = !/[*?[]/.test(folder) && !name.replace(CHARACTER_SET, "").includes("[") && name.split("*").length <= 4;
  const names = simple && scope.cwd !== undefined ? scope.surroundings.list(absolute(scope.cwd, folder)) : undefined;
  if (!names) return [UNKNOWN + pattern];

  const source = name.replace(new RegExp(`${CHARACTER_SET.source}|[*?.+^$(){}|\\\\\\]]`, "g"), (part) =>
    part.length > 1 ? part.replace("[!", "[^") : ({ "?": ".", "*": ".*" }[part] ?? `\\${part}`),
  );
  const matcher = new RegExp(`^${source}$`, "su");
  const matches = names.filter((entry) => matcher.test(entry) && (name.startsWith(".") || !entry.startsWith(".")));
  if (matches.length > MAX_MATCHES) return [UNKNOWN + pattern];
  return matches.length === 0 ? [pattern] : matches.sort().map((entry) => folder + entry);
}

/** The scripts that expanding these parts runs. Undefined stands for one that cannot be followed. */
export function substitutions(parts: readonly WordPart[] | undefined): (ParsedScript | undefined)[] {
  return (parts ?? []).flatMap((part) => {
    if (part.type === "CommandExpansion" || part.type === "ProcessSubstitution") return [part.script];
    if (part.type === "DoubleQuoted" || part.type === "LocaleString") return substitutions(part.parts);

    const literal = part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
    return !literal && /\$\((?!\()|`/.test(part.text) ? [undefined] : [];
  });
}
