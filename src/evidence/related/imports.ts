/** Which files import which, guessed from their text and paths alone, with no config of aliases or packages. */
import { posix } from "node:path";
import { groupBy, memo } from "../../basis/memo.ts";
import type { SourceText } from "./words.ts";

export type Importers = (source: SourceText) => ReadonlySet<SourceText>;

const JAVASCRIPT = /\b(?:from|import|require)[ (]['"]([^'"\n]{1,200})['"]/g;
const PYTHON = /(?:^|\n)[ \t]*(?:from ([\w.]{1,200}) import (\([^)]{0,2000}\)|[^\n]*)|import ([\w.]{1,200}))/g;
const GO = /\n(?:import |\t)(?:[\w.]+ )?"([\w./~-]{1,200})"(?=\n)/g;

/** A name that fits more files says nothing. */
const MAX_NAMESAKES = 4;

export function importersAmong(sources: readonly SourceText[]): Importers {
  const modules = groupBy(sources, moduleOf);
  const byLastPart = groupBy(modules.keys(), (module) => posix.basename(module));

  /** The modules whose path ends most like the name. */
  const search = memo((name: string): string[] => {
    const parts = name.split("/");
    const namesakes = byLastPart.get(parts.at(-1) ?? "") ?? [];
    for (let first = 0; first < parts.length; first++) {
      const tail = `/${parts.slice(first).join("/")}`;
      const found = namesakes.filter((module) => `/${module}`.endsWith(tail));
      if (found.length > 0) return found.length > MAX_NAMESAKES ? [] : found;
    }
    return [];
  });

  const importers = new Map([...modules.keys()].map((module) => [module, new Set<SourceText>()]));
  for (const source of sources) {
    // The files of a Go package see each other.
    importers.get(moduleOf(source))?.add(source);
    for (const name of importsOf(source)) {
      const isRelative = name.startsWith(".");
      const module = shortened(isRelative ? posix.join(posix.dirname(source.path), name) : name);
      for (const found of isRelative ? [module] : search(module)) importers.get(found)?.add(source);
    }
  }
  return (source) => importers.get(moduleOf(source)) ?? new Set();
}

function moduleOf({ path, text }: SourceText): string {
  if (!path.endsWith(".go")) return shortened(path);
  return path.includes("/") ? shortened(posix.dirname(path)) : (/^package (\w+?)(_test)?$/m.exec(text)?.[1] ?? "");
}

/** Without the parts of a path that an import may leave out, or that differ between a source and its build. */
function shortened(path: string): string {
  return `/${path}`
    .replace(/\.([cm]?[jt]sx?|py)$|\/$/, "")
    .replace(/\/(index|__init__|\.|v\d+)$/, "")
    .replace(/\/(src|lib|dist)(?=\/|$)/g, "")
    .slice(1);
}

/** Each as a path, which starts with a dot if it is from the file's folder. */
function importsOf({ path, text }: SourceText): string[] {
  if (!path.endsWith(".py"))
    return [...text.matchAll(path.endsWith(".go") ? GO : JAVASCRIPT)].map(([, name = ""]) => name);

  return [...text.matchAll(PYTHON)].flatMap(([, from, members = "", whole]) => {
    const dotted = from ?? whole ?? "";
    const dots = dotted.search(/[^.]|$/);
    const up = dots > 0 ? `./${"../".repeat(dots - 1)}` : "";
    const name = up + dotted.slice(dots).replaceAll(".", "/");
    // What is taken from a package may be a module of it.
    return [name, ...(members.match(/\b[a-z_]\w*/g) ?? []).slice(0, 10).map((member) => `${name}/${member}`)];
  });
}

/** Some files, and all whose imports lead to one of them. */
export function dependantsOf(sources: readonly SourceText[], importersOf: Importers): Set<SourceText> {
  const found = new Set(sources);
  for (const source of found) for (const importer of importersOf(source)) found.add(importer);
  return found;
}
