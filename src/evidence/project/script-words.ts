/** Expands the words of a script with this process's variables and the project's files. */
import { posix } from "node:path";
import type { Word, WordPart } from "unbash";
import { isKnown, UNKNOWN } from "../../shell/words.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { UNSET } from "./calls.ts";
import { exists, expandGlob, locate, ROOT } from "./files.ts";

export interface WordScope {
  readonly cwd: string;
  readonly args: readonly string[];
  /** Those that differ from this process's. */
  readonly variables: ReadonlyMap<string, string>;
  /** Whether it may have other variables than this process, whose values it is then not given. */
  readonly hasHiddenVariables: boolean;
  readonly files: ProjectFiles;
}

const ALL_ARGUMENTS = /^"\$(@|\{@\})"$|^\$([@*]|\{[@*]\})$/;
/** Those that say where things are, and hold no secret. */
export const LOCATES = /^(HOME|(PYTHON|GO|NODE_|LD_LIBRARY_)?PATH)$/;
const SET_BY_SHELL = /^([?$!#0_-]|RANDOM|UID|EUID|PPID|OSTYPE|HOSTNAME|SECONDS|OLDPWD|BASH.*)$/;

export function argumentsOf(word: Word, scope: WordScope): string[] {
  if (ALL_ARGUMENTS.test(word.text)) return [...scope.args];

  const text = textOf(word, scope);
  const parts = word.parts ?? [];
  if (!isKnown(text)) return [text];
  if (parts.some(({ type }) => type === "Glob")) return filesLike(text, scope);

  const isExpansion = ({ type }: WordPart) => type.endsWith("Expansion");
  if (!parts.some((part) => isExpansion(part) && /^$|[\s*?]/.test(textOfPart(part, scope)))) return [text];
  if (/[*?]/.test(text) || parts.some(({ type }) => type.endsWith("Quoted"))) return [UNKNOWN];
  return text.split(/\s+/).filter(Boolean);
}

/** A word as the right side of an assignment. */
export function textOf({ text, value, parts }: Word, scope: WordScope): string {
  const joined = parts ? parts.map((part) => textOfPart(part, scope)).join("") : value;
  return text.startsWith("~/") ? `${process.env.HOME}${joined.slice(1)}` : joined;
}

function textOfPart(part: WordPart, scope: WordScope): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
    case "Glob":
      return part.value;
    case "DoubleQuoted":
      return part.parts.map((each) => textOfPart(each, scope)).join("");
    case "SimpleExpansion":
      return variableOf(part.text.slice(1), scope) ?? "";
    case "ParameterExpansion": {
      const { parameter, prefix, index, operation } = part;
      const value = prefix || index ? UNKNOWN : variableOf(parameter, scope);
      if (!operation || (value && !isKnown(value))) return value ?? "";
      if (operation.type !== "Default" || !/[-+]$/.test(operation.operator)) return UNKNOWN;

      const isSet = operation.operator.startsWith(":") ? Boolean(value) : value !== undefined;
      return isSet === operation.operator.endsWith("+") ? textOf(operation.operand, scope) : (value ?? "");
    }
    case "CommandExpansion":
      return outputOf(part.text.replace(/^\$\(|^`|[)`]$/g, "").trim(), scope);
    default:
      return UNKNOWN;
  }
}

function variableOf(name: string, { cwd, args, variables, hasHiddenVariables }: WordScope): string | undefined {
  if (name === "PWD") return posix.join(ROOT, cwd);
  if (name === "@" || name === "*") return args.length > 1 ? UNKNOWN : args[0];
  if (SET_BY_SHELL.test(name)) return UNKNOWN;
  if (/^\d+$/.test(name)) return args[Number(name) - 1];

  const own = variables.get(name);
  if (own !== undefined) return own === UNSET ? undefined : own;
  if (hasHiddenVariables && !LOCATES.test(name)) return UNKNOWN;
  return process.env[name] ?? (name.startsWith("npm_") ? UNKNOWN : undefined);
}

/** What a command prints, or a word that serves as well. */
function outputOf(command: string, { cwd }: WordScope): string {
  if (command === "pwd") return posix.join(ROOT, cwd);
  if (command === "git rev-parse --show-toplevel") return ROOT;
  return /^go list \.\/\.\.\.( ?\| ?grep -v ["']?\/?vendor\/?["']?)?$/.test(command) ? "./..." : UNKNOWN;
}

/** To a shell that is not told otherwise, `**` is `*`. A pattern that matches nothing stays. */
function filesLike(pattern: string, { cwd, files }: WordScope): string[] {
  const glob = pattern.startsWith("-") ? undefined : locate(cwd, pattern.replace(/\*+/g, "*"));
  const found = glob ? expandGlob(files, glob).filter((path) => exists(files, path)) : [];
  return found.length > 0 ? found.map((path) => posix.relative(`/${cwd}`, `/${path}`)) : [pattern];
}
