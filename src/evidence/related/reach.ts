/** Follows names outward from a change, to the definitions that are likely to run it. */
import { posix } from "node:path";
import { groupBy, memo } from "../../basis/memo.ts";
import { type CodeDefinition, definitionAt, isEntry, type Outline, outlineOf } from "./definitions.ts";
import { type Importers, importersAmong } from "./imports.ts";
import { type FindWord, indexWords, type Mention, type SourceText, wordsOf } from "./words.ts";

export interface Code {
  /** The nearest to the change first. */
  readonly sources: readonly SourceText[];
  readonly find: FindWord;
  readonly importersOf: Importers;
  outline(source: SourceText): Outline;
}

/** The share of a definition's strength that passes to one that calls it, and to the type or file that holds it. */
const CALLER = 0.6;
const TYPE = 0.2;
const FILE = 0.1;

/** How likely a name is to mean a definition, in a file that does not import it or has its own of that name. */
const NOT_IMPORTED = 0.5;
const SHADOWED = 0.1;
/** A name says less by this power of the number of files that use it or define it, and more for each use by one user. */
const RARITY = -0.3;

/** They bound the time on any project. The strongest leads are followed first, and the nearest files. */
const MAX_STEPS = 150;
const MAX_MENTIONS = 500;
const MAX_ALL_MENTIONS = 20_000;

/** A type's own use calls these, so nobody names them. */
const UNNAMED = /^(constructor|initialize|__\w+__)$/;

/** The languages whose imports are read. */
const IMPORTED = /\.([cm]?[jt]sx?|py|go)$/;

export function readCode(sources: readonly SourceText[]): Code {
  return { sources, find: memo(indexWords(sources)), importersOf: importersAmong(sources), outline: memo(outlineOf) };
}

/** How strongly each definition is tied to the changed ones, which have 1. */
export function reachOf(code: Code, changed: readonly CodeDefinition[]): Map<CodeDefinition, number> {
  const reach = new Map(changed.map((definition) => [definition, 1]));
  const waiting = new Map(reach);
  let mentionsLeft = MAX_ALL_MENTIONS;

  function raise(definition: CodeDefinition, strength: number): void {
    if (strength <= (reach.get(definition) ?? 0)) return;
    reach.set(definition, strength);
    waiting.set(definition, strength);
  }

  const steps = MAX_STEPS + Math.min(changed.length, MAX_STEPS);
  for (let step = 0; step < steps && mentionsLeft > 0; step++) {
    const definition = strongestOf(waiting);
    if (!definition) break;

    const strength = waiting.get(definition) ?? 0;
    waiting.delete(definition);
    if (definition.parent) raise(definition.parent, strength * shareOfParent(definition));

    const mentions = isNamed(definition) ? mentionsOf(code, definition) : [];
    mentionsLeft -= mentions.length;
    for (const [user, tie] of usersOf(code, definition, mentions)) raise(user, strength * tie);
  }
  return reach;
}

function strongestOf(waiting: ReadonlyMap<CodeDefinition, number>): CodeDefinition | undefined {
  let strongest: CodeDefinition | undefined;
  let most = 0;
  waiting.forEach((strength, definition) => {
    if (strength > most) [strongest, most] = [definition, strength];
  });
  return strongest;
}

/** How much of the use of a parent is use of this part of it. */
function shareOfParent({ name, parent }: CodeDefinition): number {
  if (parent?.kind === "file") return FILE;
  return parent?.kind === "type" && !UNNAMED.test(name) ? TYPE : CALLER;
}

/** Code is found by its imports. A file that was not read is data, or has gone, and is found by its name. */
function isNamed({ kind, name, source }: CodeDefinition): boolean {
  return kind === "file" ? source.text === "" || !IMPORTED.test(source.path) : !UNNAMED.test(name);
}

function mentionsOf({ find }: Code, { name, source: home, parent, kind }: CodeDefinition): Mention[] {
  const [word = ""] = wordsOf(name);
  // In JavaScript an inner function is often handed out under its name.
  const isLocal = parent?.kind === "function" && /\.(py|go|rs)$/.test(home.path);
  const isInPackage = kind !== "file" && home.path.endsWith(".go") && /^[a-z_]/.test(name);
  const canSee = ({ path }: SourceText) =>
    isLocal ? path === home.path : !isInPackage || posix.dirname(path) === posix.dirname(home.path);

  const all = find(word).filter(({ source, at }) => source.text.startsWith(name, at - name.indexOf(word)));
  return all.filter(({ source }) => canSee(source)).slice(0, MAX_MENTIONS);
}

/** Those that name a definition, each with how likely it is to mean this one and to depend on it. */
function usersOf(code: Code, definition: CodeDefinition, mentions: readonly Mention[]): [CodeDefinition, number][] {
  const { source: home, name, kind } = definition;
  const direct = [...code.importersOf(home)];
  const uses = kind === "file" ? direct.map((source) => code.outline(source).file) : [];
  const definers = new Set([home.path]);
  for (const { source, at } of mentions) {
    const user = definitionAt(code.outline(source), at);
    if (user.at === at && user.name === name) definers.add(source.path);
    else uses.push(user);
  }

  // A package's entry hands on what it imports.
  const importers = [home, ...direct.filter(({ path }) => isEntry(path))].map(code.importersOf);
  function certaintyIn(source: SourceText): number {
    if (source.path === home.path) return 1;
    if (definers.has(source.path)) return SHADOWED;
    return importers.some((some) => some.has(source)) ? definers.size ** RARITY : NOT_IMPORTED / definers.size;
  }

  const files = new Set(uses.map(({ source }) => source)).size;
  return [...groupBy(uses, (user) => user)].map(([user, own]) => {
    const rarity = Math.max(1, files / own.length) ** RARITY;
    return [user, CALLER * rarity * certaintyIn(user.source)];
  });
}
