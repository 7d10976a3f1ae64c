/** Turns what the tracing plugins print into traces. */
import { relative } from "node:path";
import * as z from "zod";
import { groupBy, memo } from "../../../basis/memo.ts";
import { filesOnDisk } from "../../../tree/content.ts";
import type { Scan } from "../../../tree/scan.ts";
import { realPath } from "../../../workspace/files.ts";
import { addressOf, type CodeDefinition, definitionAt, isCallable, outlineOf } from "../definitions.ts";
import { wordsOf } from "../words.ts";
import type { OnImport, Trace } from "./trace.ts";

/** One test's run or, with no `file`, the imports before all tests. Paths are absolute, and a function is given by a line in it or by its name. */
const printed = z.object({
  file: z.string().default(""),
  test: z.string().optional(),
  ms: z.number().nonnegative().default(0),
  executed: z.record(z.string(), z.array(z.union([z.number(), z.string()]))),
});

/** As the compilers name one that has no name. */
const DEFAULT_EXPORT = /^(_?default(_\d)?|__vite_ssr_export_default__)$/;

interface Seen {
  duration: number;
  /** The addresses in each source file. */
  readonly executed: Map<string, Set<string>>;
}

export class TraceReader {
  readonly #present: Scan;
  readonly #picksTests: boolean;
  readonly #pathOf: (absolute: string) => string;
  readonly #placesIn: (path: string) => (place: number | string) => readonly CodeDefinition[];
  /** By test file and by test, which may run many times with other parameters. */
  readonly #seen = memo((_file: string) => new Map<string | undefined, Seen>());

  constructor(root: string, present: Scan, picksTests: boolean) {
    const files = filesOnDisk(root);
    this.#present = present;
    this.#picksTests = picksTests;
    this.#pathOf = memo((absolute: string) => relative(root, realPath(absolute)));
    this.#placesIn = memo((path: string) => placesIn(path, files.read(path) ?? ""));
  }

  /** Anything else than a test's run is passed over, since other output may have broken into its line. */
  add(value: unknown): void {
    const run = printed.safeParse(value).data;
    if (!run) return;

    const tests = this.#seen(run.file && this.#pathOf(run.file));
    const placesIn = (path: string) => (place: number | string) =>
      this.#placesIn(path)(place).flatMap((each) => (run.file || isCallable(each) ? addressOf(each) : []));
    const name = this.#picksTests ? run.test : undefined;
    const seen = tests.get(name) ?? { duration: 0, executed: new Map() };
    tests.set(name, seen);
    seen.duration += run.ms;

    for (const [absolute, places] of Object.entries(run.executed)) {
      const path = this.#pathOf(absolute);
      if (this.#present.hashOf(path) === "") continue;

      const addresses = seen.executed.get(path) ?? new Set<string>();
      seen.executed.set(path, addresses);
      for (const address of places.flatMap(placesIn(path))) addresses.add(address);
    }
  }

  onImport(): OnImport {
    const loaded = this.#seen("").get(undefined)?.executed ?? [];
    return Object.fromEntries([...loaded].map(([path, addresses]) => [path, [...addresses]]));
  }

  traceOf(file: string): Trace {
    const tests = [...this.#seen(file)];
    const entries = tests.flatMap(([, { executed }], test) =>
      [...executed].flatMap(([path, addresses]) => [...addresses].map((address) => ({ path, address, test }))),
    );
    const byAddress = (own: typeof entries) =>
      [...groupBy(own, ({ address }) => address)].map(([address, all]) => [address, all.map(({ test }) => test)]);
    const byPath = [...groupBy(entries, ({ path }) => path)];

    return {
      version: 1,
      hash: this.#present.hashOf(file),
      tests: tests.map(([name, { duration }]) => ({ name, duration: Math.round(duration) })),
      executed: Object.fromEntries(byPath.map(([path, own]) => [path, Object.fromEntries(byAddress(own))])),
    };
  }
}

/** The definitions that a line or a name may stand for. V8 names a constructor by its class. */
function placesIn(path: string, text: string): (place: number | string) => readonly CodeDefinition[] {
  const outline = outlineOf({ path, text });
  const starts = [...text.matchAll(/^/gm)].map(({ index }) => index);
  const nameOf = ({ name, parent }: CodeDefinition) => (name === "constructor" ? parent?.name : name);
  const named = groupBy(outline.definitions, nameOf);

  return memo((place: number | string) => {
    if (typeof place === "number") return [definitionAt(outline, starts[place - 1] ?? 0)];

    const name = wordsOf(place).at(-1) ?? "";
    return named.get(DEFAULT_EXPORT.test(name) ? outline.file.name : name) ?? [];
  });
}
