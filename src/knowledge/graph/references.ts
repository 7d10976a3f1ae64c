import { isCommon, isCompound } from "../code/names.ts";
import type { Role, Use } from "../code/unit.ts";
import type { Codebase } from "./codebase.ts";
import { type CodeFile, type CodeSymbol, isMember } from "./file.ts";
import { isConstructor, type Resolver } from "./resolver.ts";
import { symbolsIn, type TermValue } from "./values.ts";

/** How a line was matched, from the surest to the least sure. */
export const MATCHES = ["binding", "contract", "name", "text"] as const;
export type Match = (typeof MATCHES)[number];

export interface Reference {
  readonly file: CodeFile;
  readonly line: number;
  readonly match: Match;
  readonly role?: Role | "definition";
  /** Whether a change is likely enough to get here for a trace to go on from here. */
  readonly carries: boolean;
}

/** Whether a match by this name alone is probably right. */
export function isRare(codebase: Codebase, name: string): boolean {
  const files = codebase.having(name, "defined").length;
  return isCompound(name) ? files <= 3 : files <= 1 && !isCommon(name);
}

/** The lines of parsed files that refer to a symbol. */
export function referencesTo(resolver: Resolver, symbol: CodeSymbol): Reference[] {
  if (symbol.kind === "file") return importsOf(resolver, symbol.file);

  const direct = [...usesOf(resolver, symbol), ...relativesOf(resolver, symbol)];
  const owner = isConstructor(symbol) ? symbol.file.symbols[symbol.parent] : undefined;
  if (!owner) return direct;
  return [...direct.filter(({ match }) => match === "binding"), ...usesOf(resolver, owner).filter(({ role }) => !role)];
}

function importsOf(resolver: Resolver, imported: CodeFile): Reference[] {
  const { codebase } = resolver;
  return codebase.importersOf(imported.path).flatMap((path) => {
    const file = codebase.file(path);
    if (!file) return [];

    const loads = ([term, , role]: Use) =>
      role === "import" &&
      resolver
        .evaluate(file, term)
        .some((value) => value.is === "module" && value.module.paths.includes(imported.path));
    return file.unit.uses
      .filter(loads)
      .map(([, line, role]) => ({ file, line, role, match: "binding", carries: true }));
  });
}

/** Looks under the symbol's own name, and then under each that a file exports it by. */
function usesOf(resolver: Resolver, symbol: CodeSymbol): Reference[] {
  const { codebase } = resolver;
  const isPrivate = symbol.local && !isMember(symbol);
  const searches = [
    { name: symbol.name, paths: [symbol.file.path, ...(isPrivate ? [] : codebase.having(symbol.name, "mentioned"))] },
  ];
  const searched = new Set<string>();
  const found: Reference[] = [];

  for (const { name, paths } of searches) {
    for (const path of paths) {
      const file = searched.has(`${name} ${path}`) ? undefined : codebase.file(path);
      searched.add(`${name} ${path}`);
      if (!file || file.language !== symbol.file.language) continue;

      for (const [term, line, role] of file.usesOf(name)) {
        const judged = judge(resolver, symbol, file, term);
        if (judged)
          found.push({ file, line, role, match: judged.match, carries: judged.carries && role !== "mention" });
      }
      for (const [alias, term] of isMember(symbol) ? [] : file.unit.exports) {
        const isWhole = alias === "default" || alias === "=";
        if ((alias === name && !isWhole) || file.nameOf(term) !== name) continue;
        if (!symbolsIn(resolver.evaluate(file, term)).includes(symbol)) continue;

        searches.push(
          isWhole
            ? { name: "default", paths: [...codebase.importersOf(path)] }
            : { name: alias, paths: [...codebase.having(alias, "mentioned")] },
        );
      }
    }
  }
  return found;
}

type Judgement = Pick<Reference, "match" | "carries">;

function judge(resolver: Resolver, symbol: CodeSymbol, file: CodeFile, term: number): Judgement | undefined {
  const values = resolver.evaluate(file, term);
  const targets = symbolsIn(values);
  const bound = (carries: boolean): Judgement => ({
    match: resolver.isInferred(file, term) ? "name" : "binding",
    carries,
  });
  if (targets.includes(symbol)) return bound(true);

  const kin = isMember(symbol) ? targets.filter((target) => areKin(resolver, symbol, target)) : [];
  // A call through what it overrides may land on it. A call of another override cannot.
  if (kin.length > 0) return bound(kin.some((target) => isInLine(resolver, symbol, target)));
  if (file.nameOf(term) !== symbol.name || symbol.name === "default" || symbol.local) return undefined;

  const { codebase } = resolver;
  const has = (is: TermValue["is"]) => values.some((value) => value.is === is);
  const isOpen = targets.length === 0 && (has("missed") || has("lost"));
  const mayMean = isMember(symbol)
    ? (isOpen && isPlausible(codebase, symbol, file)) || targets.some((target) => mayImplement(symbol, target))
    : has("lost") ||
      (isOpen && mayBeReachedUntyped(symbol)) ||
      (file.unit.terms[term]?.[0] === "global" && isGlobal(symbol));
  return mayMean ? { match: "name", carries: isRare(codebase, symbol.name) } : undefined;
}

/** In typed code, a name that many types have is taken for this member only in a file that names its type. */
function isPlausible(codebase: Codebase, { name, parentName, file: home }: CodeSymbol, file: CodeFile): boolean {
  if (file === home || isUntyped(file) || isRare(codebase, name)) return true;
  return parentName !== undefined && codebase.having(parentName, "mentioned").includes(file.path);
}

const isUntyped = ({ path }: CodeFile) => /\.(py|[cm]?js|jsx)$/.test(path);

function areKin(resolver: Resolver, a: CodeSymbol, b: CodeSymbol): boolean {
  const above = resolver.overriddenBy(a);
  return isMember(b) && [...resolver.overriddenBy(b)].some((each) => above.has(each));
}

function isInLine(resolver: Resolver, a: CodeSymbol, b: CodeSymbol): boolean {
  return resolver.overriddenBy(a).has(b) || resolver.overriddenBy(b).has(a);
}

/** A Go type does not say which interfaces it implements. */
function mayImplement(symbol: CodeSymbol, target: CodeSymbol): boolean {
  return symbol.file.language === "go" && symbol.receiver !== undefined && target.kind === "method" && !target.receiver;
}

/** Untyped code passes modules around as values, as in `deps.billing.chargeCard()`. */
function mayBeReachedUntyped({ name, file }: CodeSymbol): boolean {
  return isCompound(name) && isUntyped(file) && file.exported(name) !== undefined;
}

/** What a script or a declaration file defines is seen everywhere. */
function isGlobal({ file: { language, path, unit }, parent }: CodeSymbol): boolean {
  const isScript = unit.exports.length + unit.specifiers.length === 0;
  return language === "javascript" && parent === 0 && (isScript || path.endsWith(".d.ts"));
}

/** The members that override a member, that it overrides, or that override the same. */
function relativesOf(resolver: Resolver, symbol: CodeSymbol): Reference[] {
  const { codebase } = resolver;
  return (isMember(symbol) ? codebase.having(symbol.name, "defined") : [])
    .flatMap((path) => codebase.file(path)?.named(symbol.name) ?? [])
    .flatMap((other): Reference[] => {
      const { file, line } = other;
      const role = "definition" as const;
      if (other === symbol) return [];
      if (mayImplement(other, symbol)) return [{ file, line, role, match: "name", carries: false }];
      return areKin(resolver, symbol, other)
        ? [{ file, line, role, match: "binding", carries: resolver.overriddenBy(other).has(symbol) && !other.inline }]
        : [];
    });
}
