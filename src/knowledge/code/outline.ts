import { readGo } from "./go/read.ts";
import { readJavaScript } from "./javascript/read.ts";
import { readPython } from "./python/read.ts";
import { grammarOf, parse } from "./syntax.ts";
import type { Definition, Unit } from "./unit.ts";

/** Undefined for a language that is not parsed, and for a file that is too tangled to be. */
export async function parseUnit(path: string, text: string): Promise<Unit | undefined> {
  const grammar = grammarOf(path);
  try {
    const root = grammar && (await parse(grammar, text));
    if (!root) return undefined;
    if (grammar === "python") return readPython(root);
    return grammar === "go" ? readGo(root) : readJavaScript(root, grammar !== "javascript");
  } catch (error) {
    // Generated code can nest deeper than the stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The name of the nearest thing around a definition that has one, other than the file. */
export function parentName({ definitions }: Unit, definition: Definition): string | undefined {
  let parent = definitions[definition.parent];
  while (parent?.kind === "shape") parent = definitions[parent.parent];
  return definition.receiver ?? (parent?.kind === "file" ? undefined : parent?.name);
}

/** What a file defines outside its functions. Undefined for a language that is not parsed. */
export async function definitionsIn(
  path: string,
  text: string,
): Promise<{ name: string; parent?: string; line: number }[] | undefined> {
  const unit = await parseUnit(path, text);
  return unit?.definitions
    .filter(({ kind, local }) => kind !== "file" && kind !== "shape" && !local)
    .map((definition) => ({ name: definition.name, parent: parentName(unit, definition), line: definition.line }));
}
