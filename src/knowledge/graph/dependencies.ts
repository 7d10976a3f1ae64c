import { type CodeFile, type CodeSymbol, isMember, isNamed, spansLine } from "./file.ts";
import { isRare, type Match, referencesTo } from "./references.ts";
import type { Resolver } from "./resolver.ts";
import { symbolsIn } from "./values.ts";

export interface Dependency {
  readonly symbol: CodeSymbol;
  readonly match: Match;
}

/** What a symbol's own lines use. */
export function dependenciesOf(resolver: Resolver, symbol: CodeSymbol): Dependency[] {
  const { file, kind } = symbol;
  const isOwnLine = (line: number) => (kind === "file" ? file.ownerAt(line) === symbol : spansLine(symbol, line));
  const isInside = (other: CodeSymbol) => other.file === file && isOwnLine(other.line);

  return file.unit.uses
    .filter(([, line, role]) => role !== "mention" && isOwnLine(line) && (role !== "import" || kind !== "file"))
    .flatMap(([term]) => targetsOf(resolver, file, term))
    .filter(({ symbol: other }) => isNamed(other) && !other.local && !isInside(other));
}

/** The definitions that give a variable or a field its values. */
export function writersOf(resolver: Resolver, symbol: CodeSymbol): Dependency[] {
  return (symbol.kind === "variable" || symbol.kind === "field" ? referencesTo(resolver, symbol) : [])
    .filter(({ role, carries }) => role === "write" && carries)
    .map(({ file, line, match }) => ({ symbol: file.ownerAt(line), match }))
    .filter((writer) => isNamed(writer.symbol));
}

function targetsOf(resolver: Resolver, file: CodeFile, term: number): Dependency[] {
  const { codebase } = resolver;
  const values = resolver.evaluate(file, term);
  const name = file.nameOf(term) ?? "";
  const targets = symbolsIn(values);
  const isOpen = targets.length === 0 && values.some(({ is }) => is === "missed");
  if (!isOpen || !isRare(codebase, name)) return targets.map((symbol) => ({ symbol, match: "binding" }));

  return codebase
    .having(name, "defined")
    .flatMap((path) => codebase.file(path)?.named(name) ?? [])
    .filter((symbol) => isMember(symbol) && symbol.file.language === file.language)
    .map((symbol) => ({ symbol, match: "name" }));
}
