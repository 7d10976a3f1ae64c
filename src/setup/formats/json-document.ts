import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { append, remove, replace } from "./json-edit.ts";

/** The keys that lead from the root to a value. */
export type JsonPath = readonly string[];

/** The text of containers that were empty before anything of ours went in, by their path with dots. The root is `""`. */
export type Empties = Readonly<Record<string, string>>;

export class SettingsError extends Error {
  constructor(
    readonly line: number,
    cause: string,
  ) {
    super(cause);
  }
}

export function errorAt(text: string, offset: number, cause: string): SettingsError {
  return new SettingsError(text.slice(0, offset).split("\n").length, cause);
}

function isBlank(text: string): boolean {
  return text.trim() === "";
}

/** Gemini CLI reads comments in its settings. Another host would ignore the whole file, so there they are an error. */
export function assertReadable(file: string, text: string): void {
  if (file.endsWith(".json") && !file.endsWith(".gemini/settings.json") && !isBlank(text)) parseObject(text, true);
}

function parseObject(text: string, disallowComments = false): Node {
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text.replace(/^\uFEFF/, " "), errors, { disallowComments });
  } catch (cause) {
    throw cause instanceof RangeError ? errorAt(text, 0, "nested too deeply") : cause;
  }

  const [error] = errors;
  if (error) {
    const cause = printParseErrorCode(error.error)
      .replace(/(?<=.)[A-Z]/g, " $&")
      .toLowerCase();
    throw errorAt(text, error.offset, `not valid JSON (${cause})`);
  }
  if (root?.type !== "object") throw errorAt(text, 0, "expected a JSON object");
  return root;
}

export function nodeAt(text: string, path: JsonPath): Node | undefined {
  return isBlank(text) ? undefined : findNodeAtLocation(parseObject(text), [...path]);
}

/** Throws if something else is at `path`, or on the way to it. */
export function containerAt(text: string, path: JsonPath, type: "object" | "array"): Node | undefined {
  if (path.length > 1) containerAt(text, path.slice(0, -1), "object");

  const node = nodeAt(text, path);
  if (node && node.type !== type)
    throw errorAt(text, node.offset, `"${path.join(".")}" must be ${type === "array" ? "a list" : "an object"}`);
  return node;
}

/** Sets a property of the object at `path`, which is made if it is missing. */
export function setProperty(original: string, path: JsonPath, key: string, value: unknown): string {
  const text = isBlank(original) ? "{}\n" : original;
  const object = containerAt(text, path, "object");
  if (!object) return setProperty(text, path.slice(0, -1), path.at(-1) ?? "", { [key]: value });

  const present = findNodeAtLocation(object, [key]);
  return present ? replace(text, present, JSON.stringify(value)) : append(text, object, value, key);
}

/** Adds to the end of the list at `path`, which is made if it is missing. */
export function addItem(text: string, path: JsonPath, item: unknown): string {
  const list = containerAt(text, path, "array");
  return list ? append(text, list, item) : setProperty(text, path.slice(0, -1), path.at(-1) ?? "", [item]);
}

/** `path` and all that lead to it, the longest first. */
function outwardFrom(path: JsonPath): JsonPath[] {
  return path.length === 0 ? [path] : [path, ...outwardFrom(path.slice(0, -1))];
}

/** The empty containers at these paths and on the way to them. */
export function emptiesAlong(text: string, paths: readonly JsonPath[]): Empties {
  if (isBlank(text)) return { "": text };

  return Object.fromEntries(
    paths.flatMap(outwardFrom).flatMap((path) => {
      const node = nodeAt(text, path);
      if (node?.children?.length !== 0) return [];
      return [[path.join("."), path.length === 0 ? text : text.slice(node.offset, node.offset + node.length)]];
    }),
  );
}

/** Takes out each container along `path` that is left empty, or puts it back as it was if it was the user's. */
export function pruneAlong(text: string, path: JsonPath, empties: Empties): string {
  return outwardFrom(path).reduce((rest, each) => prune(rest, each, empties), text);
}

function prune(text: string, path: JsonPath, empties: Empties): string {
  const node = nodeAt(text, path);
  if (node?.children?.length !== 0) return text;

  const original = empties[path.join(".")];
  if (!node.parent) return original ?? "";
  return original === undefined ? remove(text, node.parent) : replace(text, node, original);
}
