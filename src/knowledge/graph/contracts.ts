/** Where code meets the trunk. */
import { overlaps } from "../../basis/ranges.ts";
import { isTestPath } from "../../evidence/test-source/paths.ts";
import { isCompound, keyOf } from "../code/names.ts";
import { type Codebase, symbolsLike } from "./codebase.ts";
import { type CodeSymbol, isNamed, namesOf } from "./file.ts";
import type { Reference } from "./references.ts";
import type { Resolver } from "./resolver.ts";
import { searchText } from "./search.ts";
import { symbolsIn } from "./values.ts";

/** A name that more tables and messages than this have, such as `created_at`, says little by itself. */
const MAX_OWNERS = 5;

const ROLE_OF_TYPE = /(?<=.)(request|response|reply|input|row|record|model|entity|dto|schema|service|server|table)$/;

/** The same for the table `refunds`, the message `RefundRequest` and the class `Refund`. */
function subjectOf(parent: string | undefined): string {
  return keyOf(parent ?? "")
    .replace(ROLE_OF_TYPE, "")
    .replace(/(ies|y|e?s|e)$/, "");
}

/** These are known by where they are in the code, and their names are not the names of anything else. */
const isBehaviour = ({ declaration }: CodeSymbol) => /^(transaction|state-machine)$/.test(declaration?.kind ?? "");
const isEvent = ({ declaration, file }: CodeSymbol) => declaration?.what === "event" && file.language !== undefined;

function sortOf({ kind, declaration }: CodeSymbol): string {
  if (kind === "method" || kind === "function" || declaration?.what === "operation") return "operation";
  return kind === "field" || kind === "variable" ? kind : "type";
}

/** What is the same thing as a symbol under another spelling: in the trunk, and through the trunk in other code. */
export function counterpartsOf(codebase: Codebase, symbol: CodeSymbol): CodeSymbol[] {
  return namesOf(symbol).flatMap((name) => counterpartsAs(codebase, symbol, name));
}

function counterpartsAs(codebase: Codebase, symbol: CodeSymbol, name: string): CodeSymbol[] {
  const isCandidate = (other: CodeSymbol) =>
    isNamed(other) &&
    !other.local &&
    !isBehaviour(other) &&
    !isEvent(other) &&
    sortOf(other) === sortOf(symbol) &&
    !isTestPath(other.file.path);
  const declared = isCandidate(symbol) ? symbolsLike(codebase, name, "declared").filter(isCandidate) : [];
  if (declared.length === 0) return [];

  const owners = new Set(declared.map(({ parentName }) => subjectOf(parentName)));
  const standsAlone = isCompound(name) && owners.size <= MAX_OWNERS;
  const isSame = (other: CodeSymbol) =>
    other !== symbol && (standsAlone || subjectOf(other.parentName) === subjectOf(symbol.parentName));
  if (!symbol.declaration && !declared.some(isSame)) return [];

  const defined = symbolsLike(codebase, name, "defined").filter((other) => other.file.language && isCandidate(other));
  return [...declared, ...defined].filter(isSame);
}

/** The lines that may mean a declaration of the trunk, other than through a counterpart. */
export function mentionsOf(resolver: Resolver, symbol: CodeSymbol): Reference[] {
  if (isBehaviour(symbol)) return [];

  const { codebase } = resolver;
  const isDistinct = isCompound(symbol.name);
  const subject = symbol.parentName && subjectOf(symbol.parentName);
  const isAboutIt = (path: string) =>
    !subject || codebase.lines(path).some((line) => line.toLowerCase().includes(subject));

  const mentions = searchText(codebase, symbol.name, {
    anySpelling: isDistinct,
    among: ({ path }) => isDistinct || isAboutIt(path),
  }).flatMap((found) => {
    const { file, line } = found;
    const uses = file.unit.uses.filter(
      ([term, at]) => at === line && keyOf(file.nameOf(term) ?? "") === keyOf(symbol.name),
    );
    const values = uses.flatMap(([term]) => resolver.evaluate(file, term));
    if (symbolsIn(values).some(({ local }) => !local)) return [];

    const isOfUnknownOwner = uses.some(([term]) => file.unit.terms[term]?.[0] === "member");
    return { ...found, carries: found.carries || (isDistinct && isOfUnknownOwner) };
  });
  return isDistinct && symbol.kind === "field" ? [...mentions, ...accessorsOf(codebase, symbol.name)] : mentions;
}

/** Java, and the code that protobuf generates for most languages, reach a field through methods. */
function accessorsOf(codebase: Codebase, field: string): Reference[] {
  return ["get", "set", "has"].flatMap((verb) => searchText(codebase, `${verb}_${field}`, { anySpelling: true }));
}

/** The declarations that are written in a piece of code, such as a transaction or an event that it sends. */
export function declaredWithin({ file, spans, kind, declaration }: CodeSymbol): CodeSymbol[] {
  if (declaration) return [];
  return file.declared.filter((each) =>
    kind === "file"
      ? file.ownerAt(each.line).kind === "file"
      : each.spans.some((span) => spans.some((own) => overlaps(span, own))),
  );
}

/** The other places that send or take the events that a piece of code does. */
export function eventsSharedWith(codebase: Codebase, symbol: CodeSymbol): Reference[] {
  return declaredWithin(symbol)
    .filter(isEvent)
    .flatMap((event) =>
      symbolsLike(codebase, event.name, "declared").filter((other) => other !== event && other.name === event.name),
    )
    .map(({ file, line }) => ({ file, line, match: "contract", carries: true }));
}
