/** A slice as a person or a model reads it. */
import { estimateTokenCount } from "tokenx";
import { listOf, plain } from "../../basis/plain.ts";
import { formatRange } from "../../basis/ranges.ts";
import { groupBy } from "../graph/memo.ts";
import type { Match } from "../graph/references.ts";
import type { LineItem, Slice, SymbolItem } from "./slice.ts";

export const DEFAULT_BUDGET = 2000;

/** So that a long section does not crowd out the others, only so many of its items go ahead of their nearest. */
const LEADING = 12;

const MARKS: Readonly<Record<Match, string>> = {
  binding: "",
  contract: " [by contract]",
  name: " [by name only]",
  text: " [text search]",
};

interface Item {
  /** The lowest are kept. */
  readonly rank: number;
  /** Made only if it is wanted, as it may read a file. */
  text(): string;
}

interface Section {
  readonly title: string;
  /** What its items are called when they are left out. */
  readonly noun: string;
  readonly items: readonly Item[];
}

type LineReader = (path: string, line: number) => string;

const rankOf = ({ depth, match }: { depth: number; match: Match }) =>
  depth + (match === "name" || match === "text" ? 0.5 : 0);

function describeSymbol({ path, line, endLine, kind, name, match, removed }: SymbolItem): string {
  return `${path}:${formatRange({ from: line, to: endLine })} ${removed ? "removed " : ""}${kind} ${name}${MARKS[match]}`;
}

function sectionsOf(slice: Slice, readLine: LineReader): Section[] {
  const section = <Entry extends { depth: number; match: Match }>(
    title: string,
    noun: string,
    entries: readonly Entry[],
    describe: (entry: Entry) => string,
    rank: (entry: Entry) => number = rankOf,
  ): Section => ({ title, noun, items: entries.map((entry) => ({ rank: rank(entry), text: () => describe(entry) })) });
  const byDepth = <Entry extends { depth: number }>(entries: readonly Entry[]) => [
    ...groupBy(entries, ({ depth }) => depth),
  ];
  const away = (depth: number) => (depth === 1 ? "" : `, ${depth} steps away`);

  const describeLine = (item: LineItem) =>
    `${item.path}:${item.line}${item.in ? ` in ${item.in}` : ""}${MARKS[item.match]}: ${readLine(item.path, item.line)}`;
  const withSymbols = groupBy(slice.symbols, ({ path }) => path);
  const otherFiles = slice.files
    .filter((path) => !withSymbols.has(path))
    .map((path) => ({ path, depth: 1, match: "binding" as const }));

  // Whoever asks about whole files or a diff has those lines at hand, and an import says less than a use.
  const isAtHand = (item: LineItem) =>
    slice.files.length > 0 &&
    withSymbols.get(item.path)?.some(({ line, endLine }) => line <= item.line && item.line <= endLine);
  const forward = slice.forward.filter(
    (item) => item.depth === 1 || (item.role !== "import" && item.role !== "mention"),
  );
  const rankLine = (item: LineItem) => rankOf(item) + (item.role === "import" || item.role === "mention" ? 1 : 0);

  return [
    section("Symbols", "symbols", slice.symbols, describeSymbol),
    section("Files", "files", otherFiles, ({ path }) => path),
    section(
      "Contracts",
      "contracts",
      slice.contracts,
      ({ path, kind, names, match }) => `${path} (${[kind, listOf(names)].filter(Boolean).join(": ")})${MARKS[match]}`,
      () => 0,
    ),
    section(
      "Use cases",
      "use cases",
      slice.useCases,
      ({ name, match }) => name + MARKS[match],
      () => 0,
    ),
    section(
      "Tests",
      "tests",
      slice.tests,
      ({ path, match }) => path + MARKS[match],
      (test) => rankOf(test) / 2,
    ),
    ...byDepth(forward.filter((item) => !isAtHand(item))).map(([depth, items]) =>
      section(`Affects${away(depth)}`, "affected lines", items, describeLine, rankLine),
    ),
    ...byDepth(slice.backward).map(([depth, items]) =>
      section(`Depends on${away(depth)}`, "dependencies", items, describeSymbol),
    ),
  ];
}

const costOf = (line: string) => estimateTokenCount(line) + 1;

function describeLeftOut(sections: readonly Section[], shown: ReadonlyMap<Item, string>, budget: number): string[] {
  const counts = [...groupBy(sections, ({ noun }) => noun)].flatMap(([noun, group]) => {
    const items = group.flatMap(({ items }) => items);
    const count = items.filter((item) => !shown.has(item)).length;
    return count === 0 ? [] : `${count} of ${items.length} ${noun}`;
  });
  return counts.length === 0 ? [] : [`Left out to fit ${budget} tokens: ${counts.join(", ")}.`];
}

/** Keeps whole items, nearest first, until the budget is spent. The notes and what was left out are always said. */
export function describeSlice(slice: Slice, readLine: LineReader, budget: number): string[] {
  const sections = sectionsOf(slice, readLine);
  const queue = sections
    .flatMap((section) =>
      section.items
        .toSorted((a, b) => a.rank - b.rank)
        .map((item, position) => ({
          section,
          item,
          rank: position < LEADING ? item.rank : Math.max(1, item.rank) + 0.25,
        })),
    )
    .sort((a, b) => a.rank - b.rank);

  function fill(room: number): Map<Item, string> {
    const [shown, opened] = [new Map<Item, string>(), new Set<Section>()];
    let left = room - slice.notes.reduce((sum, note) => sum + costOf(note), 0);
    for (const { section, item } of queue) {
      const text = `  ${plain(item.text(), 500)}`;
      left -= costOf(text) + (opened.has(section) ? 0 : costOf(`${section.title}:`));
      if (left < 0) break;

      shown.set(item, text);
      opened.add(section);
    }
    return shown;
  }

  const all = fill(budget);
  const [longestEnding = ""] = describeLeftOut(sections, new Map(), budget);
  const shown = all.size === queue.length ? all : fill(budget - costOf(longestEnding));
  return [
    ...sections.flatMap(({ title, items }) => {
      const lines = items.flatMap((item) => shown.get(item) ?? []);
      return lines.length > 0 ? [`${title}:`, ...lines] : [];
    }),
    ...slice.notes,
    ...describeLeftOut(sections, shown, budget),
  ];
}
