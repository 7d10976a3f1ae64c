/** Tells the edits that only add tests, and imports for them, from those that may change what an earlier test does. */
import { changedTests } from "../../test-source/declared.ts";
import { indentOf } from "./lines.ts";
import type { TestEdit } from "./test-edits.ts";

const STARTS_TEST =
  /^\s*((it|test|describe|suite)\b(?!\.(before|after|mock|use|configure))[\w.]*[(`]|(async )?def test|class (Test|\w+Test)|@(pytest\.mark|unittest)\.|func (Test(?!Main\b)|Benchmark|Example|Fuzz)|#\[(\w+::)?test\b|(async )?fn |t\.Run\()/;
const DECLARES = /^\s*(?:async )?(?:def|class|fn) (\w+)/;
const SAYS_NOTHING = /^\s*($|\/\/(?!go:)|# |[\])}]+[;,]?$|[\])}`].*(=> \{|:)$)/;
const IMPORTS = /^\s*(import [^"']|from \S+ import |use |[\w$]+,$|"[\w./-]+"$)/;
const SOURCE = /\bfrom \S+|\buse [\w:]+::/;
const BINDING = /(?:\*|\b(?!(?:import|type|use)\b)[\w$]+)(?: as [\w$]+)?/g;

/** Takes the edits of one file of code, with its two texts. */
export function withoutAdditions(edits: readonly TestEdit[], before: string, after: string): readonly TestEdit[] {
  const known = new Set(before.match(/[\w$]+/g));
  const rest = edits.filter((edit) => !addsTests(edit, known) && !addsImports(edit, known));
  // A difference may be drawn so that it takes in the end of the test before the new one.
  return rest.length > 0 || changedTests(edits[0]?.file ?? "", after, before).length === 0 ? rest : edits;
}

/** One that is declared under a name of the file may take its place. */
function addsTests({ removed, added }: TestEdit, known: ReadonlySet<string>): boolean {
  const depth = added.map(indentOf).reduce((least, each) => (each < 0 ? least : Math.min(least, each)), Infinity);
  const outermost = added.filter((line) => indentOf(line) === depth && !SAYS_NOTHING.test(line));
  return (
    removed.every((line) => /^\s*($|\/\/ )/.test(line)) &&
    (outermost.length > 0 || added.every((line) => SAYS_NOTHING.test(line))) &&
    outermost.every((line) => STARTS_TEST.test(line) && !known.has(DECLARES.exec(line)?.[1] ?? ""))
  );
}

/** Each name that the file had must come from where it did. */
function addsImports({ removed, added, heads }: TestEdit, known: ReadonlySet<string>): boolean {
  const areImports =
    [...removed, ...added].every((line) => IMPORTS.test(line) || SAYS_NOTHING.test(line)) &&
    heads.every((head) => /^\s*(import|from|use|mod) /.test(head));
  if (!areImports) return false;

  const [had, has] = [bindingsIn(removed), bindingsIn(added)];
  const isNew = (name: string) => name !== "*" && !known.has(name);
  return [...had.keys()].every((key) => has.has(key)) && [...has].every(([key, name]) => had.has(key) || isNew(name));
}

/** The names that imports bring in, each under a key that says what it stands for. */
function bindingsIn(lines: readonly string[]): Map<string, string> {
  const bindings = new Map<string, string>();
  let source = "";
  for (const line of lines) {
    source = SOURCE.exec(line)?.[0] ?? source;
    for (const binding of line.replace(SOURCE, "").match(BINDING) ?? [])
      bindings.set(`${source} ${binding}`, binding.replace(/.* as /, ""));
  }
  return bindings;
}
