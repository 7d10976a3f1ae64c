// Finds the functions in a project's source, leaving out its tests.
import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { Language, Parser } from "web-tree-sitter";

const GRAMMARS = {
  script: { ts: "typescript", mts: "typescript", cts: "typescript", tsx: "tsx" },
  python: { py: "python" },
  go: { go: "go" },
  rust: { rs: "rust" },
};
for (const extension of ["js", "mjs", "cjs", "jsx"]) GRAMMARS.script[extension] = "javascript";

export const languageOf = (path) =>
  Object.keys(GRAMMARS).find((language) => Object.hasOwn(GRAMMARS[language], extname(path).slice(1)));

// These are not holdstrue's own rules for what is a test, so that a mistake in those cannot hide a fault.
const TESTS = [
  /(^|\/)(tests?|spec|e2e|__\w+__|[^/]+[._-]tests?|test[-_]?(data|utils?)|fixtures?)\//,
  /(^|\/)(test_[^/]*|tests?|conftest|[^/]*[._-](tests?|spec|bench)(-d)?)\.\w+$/,
];
const NOT_SHIPPED = [
  /(^|\/)(_?examples?|samples?|docs?|website|_?bench(es|marks?)?|vendor|node_modules|dist|\.[^/]+)\//,
  /^scripts?\/|\.(d|min|config)\.\w+$/,
];
const GENERATED = /generated.*do not edit/i;

const NAMED =
  /^(function_(declaration|definition|item)|generator_function_declaration|method_(definition|declaration))$/;
const ANONYMOUS = /^(arrow_function|function_expression|generator_function|func_literal|lambda|closure_expression)$/;
const GIVES_NAME = /^(variable_declarator|pair|public_field_definition|field_definition|assignment_expression)$/;

/** A callback with no name is part of the function in which it stands. */
const isOwnFunction = (node) =>
  NAMED.test(node.type) || (ANONYMOUS.test(node.type) && GIVES_NAME.test(node.parent.type));

function isRustTest(node) {
  for (let above = node.previousNamedSibling; above?.type === "attribute_item"; above = above.previousNamedSibling)
    if (/\btest\b/.test(above.text)) return true;
  return false;
}

function* functionsIn(node, language, isInside = false) {
  if (language === "rust" && isRustTest(node)) return;

  const isFunction = isOwnFunction(node) || (!isInside && ANONYMOUS.test(node.type));
  if (isFunction && node.childForFieldName("body") && !node.hasError) yield node;
  for (const child of node.namedChildren) yield* functionsIn(child, language, isInside || isFunction);
}

/** The nodes that run as part of a function's body: neither types nor the functions that it declares. */
export function* nodesOf(node) {
  yield node;
  for (const child of node.namedChildren)
    if (!isOwnFunction(child) && !/(^|_)type(_|$)/.test(child.type.replace("type_switch", "").replace("type_case", "")))
      yield* nodesOf(child);
}

const parsers = new Map();

async function parserFor(path) {
  const grammar = GRAMMARS[languageOf(path)][extname(path).slice(1)];
  if (parsers.size === 0) await Parser.init();
  if (!parsers.has(grammar)) {
    const file = createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`);
    parsers.set(grammar, new Parser().setLanguage(await Language.load(readFileSync(file))));
  }
  return parsers.get(grammar);
}

/** Every function in the tracked source of `root`, in a fixed order. `languages` narrows them, if it is given. */
export async function functionsOf(root, languages = Object.keys(GRAMMARS)) {
  const paths = execFileSync("git", ["ls-files", "-z"], { cwd: root, encoding: "utf8", maxBuffer: Infinity })
    .split("\0")
    .filter((path) => languages.includes(languageOf(path)))
    .filter((path) => ![...TESTS, ...NOT_SHIPPED].some((pattern) => pattern.test(path)))
    .filter((path) => lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile());

  const functions = [];
  for (const path of paths) {
    const source = readFileSync(join(root, path), "utf8");
    if (GENERATED.test(source.slice(0, 1000))) continue;

    const language = languageOf(path);
    const { rootNode } = (await parserFor(path)).parse(source);
    for (const node of functionsIn(rootNode, language)) functions.push({ path, language, source, node });
  }
  return functions;
}
