/** What a file defines, told by how its lines start and are indented. One rough reading serves every language. */
import { posix } from "node:path";
import { firstIndex } from "../../basis/ranges.ts";
import type { SourceText } from "./words.ts";

export interface CodeDefinition {
  readonly source: SourceText;
  /** An entry is a function in a table, and its name is its key. */
  readonly kind: "file" | "type" | "function" | "value" | "entry";
  /** A file's is the name by which others import or open it. */
  readonly name: string;
  /** What holds it, or the type of a Go method. Undefined for a file. */
  readonly parent?: CodeDefinition;
  /** Where it starts, with its decorators. It ends where the next one starts that is indented no further. */
  readonly start: number;
  end: number;
  /** Where its name stands. */
  readonly at: number;
}

export interface Outline {
  readonly file: CodeDefinition;
  /** In the order of the text. */
  readonly definitions: readonly CodeDefinition[];
}

const NAME = String.raw`[\w$\u0080-\uffff]+`;
const MODIFIERS = String.raw`(?:(?:export|default|declare|abstract|async|static|public|private|protected|override|readonly|final|unsafe|get|set|pub(?:\(\w+\))?) ){0,5}`;
const STATEMENT = String.raw`(?:if|for|while|switch|catch|return|function|func|with|match|super|await|import|new|else|go|defer)\b`;
const LITERAL_FUNCTION = String.raw`(?:(?:lambda|func|function)\b|\([^\n]{0,100}=> )`;

/** What comes before the name. */
const STARTS = [
  // A default export with no name goes by its file's. Its keyword stands in the name's place.
  String.raw`(?<unnamed>(?<=\nexport ))(?=default (?:async )?(?:function\*? ?)?[(<])`,
  String.raw`(?<type>class|interface|struct|enum|trait|module|mod|namespace|type|impl(?:<[^\n]{1,80}?>)?(?: [^\n]{1,80}? for)?) `,
  String.raw`(?:def|function\*?|(?:const )?fn|fun|func(?: \((?:\w+ )?\*?(?<receiver>\w+)[^)\n]{0,80}\))?) (?:self\.)?`,
  // A method, or a function as a member's value.
  String.raw`[#*]?(?!${STATEMENT})(?=${NAME}(?:(?:<[^\n]{0,200}>)?\((?:[^'"\`()\n]{0,300}\)(?::[^\n]{1,200})? \{\n|\n\s*${NAME}\??: )|(?::| =) (?:async )?(?:function\b|[(<][^\n]{0,300}=> \{\n)))`,
  // A method after the type of its result.
  String.raw`(?!${STATEMENT})[\w<>[\],.?]{1,80} (?=${NAME}\([^()\n]{0,300}\)[\w ,]{0,100}\s{1,13}\{\n)`,
  // At the left margin, a variable or what is assigned to.
  String.raw`(?<value>(?<![ \t])(?=${NAME}(?:: [^\n=]{1,200})? = )|(?<=\n(?:export |pub )?)(?:const|let|var|static) |(?<![ \t])(?:${NAME}\.){1,3}(?=${NAME} = ))`,
  // A key, which may be quoted or qualified, before a function.
  String.raw`(?<entry>(?<=[ \t])(?:["']|(?:${NAME}\.){0,3})(?=${NAME}["']?: ${LITERAL_FUNCTION}))`,
];

const DEFINITION = new RegExp(
  String.raw`\n(?<indent>[ \t]{0,12})${MODIFIERS}(?:${STARTS.join("|")})(?<name>${NAME})`,
  "g",
);

export function outlineOf(source: SourceText): Outline {
  const { path, text } = source;
  const file: CodeDefinition = { source, kind: "file", name: moduleName(path), start: 0, end: text.length, at: -1 };
  const definitions: CodeDefinition[] = [];
  const open: { indent: number; definition: CodeDefinition }[] = [];

  // With a line break in front, the index of a match is that of its line in the text.
  for (const match of `\n${text}`.matchAll(DEFINITION)) {
    const { indent = "", type, receiver, value, entry, unnamed, name = "" } = match.groups ?? {};
    const isKey = entry !== undefined;
    // A table inside a function is part of that function.
    if (isKey && !holdsTables(open.findLast((each) => each.indent < indent.length)?.definition)) continue;

    const start = withDecorators(text, match.index, indent, definitions.at(-1)?.at ?? 0);
    for (let last = open.at(-1); last && last.indent >= indent.length; last = open.at(-1)) {
      last.definition.end = Math.min(last.definition.end, start);
      open.pop();
    }

    const holder = open.at(-1)?.definition ?? file;
    const definition: CodeDefinition = {
      source,
      kind: type ? "type" : isKey ? "entry" : value === undefined ? "function" : "value",
      name: unnamed === undefined ? name : file.name,
      parent: receiver ? { ...file, kind: "type", name: receiver, parent: file, end: 0 } : holder,
      start,
      end: isKey ? endOfEntry(text, match.index, indent) : text.length,
      at: match.index + match[0].length - name.length - 1,
    };
    definitions.push(definition);
    open.push({ indent: indent.length, definition });
  }
  return { file, definitions };
}

function holdsTables(holder: CodeDefinition | undefined): boolean {
  return holder?.kind === "type" || holder?.kind === "value";
}

/** What follows an entry is often no definition, so it ends at the next line that is not inside it or closing it. */
function endOfEntry(text: string, line: number, indent: string): number {
  const next = text.slice(line).search(`\\n(?!${indent}[ \\t)\\]}]|\\r?\\n)`);
  return next < 0 ? text.length : line + next + 1;
}

/** Decorators may span lines, as a table of cases does, but hold no blank one. */
function withDecorators(text: string, line: number, indent: string, floor: number): number {
  const above = text.slice(floor, line);
  const decorator = above.indexOf(`\n${indent}@`, above.lastIndexOf("\n\n"));
  return decorator < 0 ? line : floor + decorator + 1;
}

export function moduleName(path: string): string {
  if (isEntry(path) || path.endsWith(".go")) return posix.basename(posix.dirname(path));
  return posix.basename(path).replace(/(?<=.)\..*/, "");
}

/** Whether a file goes by the name of its folder. */
export function isEntry(path: string): boolean {
  return /(^|\/)(index|__init__|mod|lib|main)\.[^/]*$/.test(path);
}

/** The innermost that holds a place. */
export function definitionAt({ file, definitions }: Outline, at: number): CodeDefinition {
  const latest = definitions[firstIndex(definitions, ({ start }) => start > at) - 1] ?? file;
  return latest.kind === "entry" && at >= latest.end ? (latest.parent ?? file) : latest;
}

export function isCallable({ kind }: CodeDefinition): boolean {
  return kind === "function" || kind === "entry";
}

/** What tells it from the others in its file, wherever it stands there. */
export function addressOf(definition: CodeDefinition): string {
  return lineageOf(definition)
    .flatMap(({ name, parent }) => (parent ? name : []))
    .reverse()
    .join(".");
}

/** A definition and all that hold it, from the inside out. */
export function lineageOf(definition: CodeDefinition): CodeDefinition[] {
  return definition.parent ? [definition, ...lineageOf(definition.parent)] : [definition];
}

/** The name by which pytest or `go test` would pick it, if it is a test or a class of tests. */
export function testNameOf({ source, kind, name, parent, at }: CodeDefinition): string | undefined {
  if (source.path.endsWith(".go"))
    return parent?.kind === "file" && kind === "function" && /^(?!TestMain$)(Test|Fuzz|Example)(?![a-z])/.test(name)
      ? name
      : undefined;
  if (!source.path.endsWith(".py") || !parent) return undefined;

  const isTest =
    kind === "type"
      ? /^Test|^\w+\([\w.]*TestCase\)/.test(source.text.slice(at, at + 200))
      : kind === "function" && name.startsWith("test");
  if (!isTest) return undefined;
  if (parent.kind === "file") return name;

  const suite = parent.kind === "type" && testNameOf(parent);
  return suite ? `${suite}::${name}` : undefined;
}
