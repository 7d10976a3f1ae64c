import { posix } from "node:path";
import * as z from "zod";
import { SWITCH_WORDS } from "../config/parse.ts";
import { nearest } from "../config/suggestion.ts";
import type { Dialect } from "../config/yaml.ts";
import { CONTRACT_KINDS } from "./trunk/declaration.ts";

/** As git would name it. The repository's root is ".". */
function normalPath(written: string): string {
  return posix.normalize(written.trim().replaceAll("\\", "/").replace(/^\/+/, "")).replace(/\/(\*\*)?$/, "");
}

const isInside = (written: string) => !/^(\.\.(\/|$)|~\/|[a-z]:\/)/i.test(normalPath(written));

const text = (what: string) => z.string({ error: `must be ${what}` }).min(1, { error: `must be ${what}` });
const path = (what: string) => text(what).refine(isInside, { error: "must be inside the repository, from its root" });
const table = <Shape extends z.ZodRawShape>(shape: Shape, example: string) =>
  z.strictObject(shape, { error: `must have keys, as in ${example}` });
const count = z.int({ error: "must be a whole number" }).positive({ error: "must be more than 0" });
const confirmed = z.boolean({ error: "must be true or false" }).default(true);

/** One item may stand for the list, and so may a line of them with commas between. */
function listOf<Item extends z.ZodType>(item: Item) {
  const split = (value: unknown) => (typeof value === "string" ? value.split(/,\s+/) : (value ?? []));
  return z.preprocess(split, z.array(item, { error: "must be a list" }));
}

/** What is not a table stands for its main key. */
function orJust<Table extends z.ZodType>(key: string, schema: Table) {
  const isTable = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);
  return z.preprocess((value) => (isTable(value) ? value : { [key]: value }), schema);
}

const entry = path("a file or file#symbol")
  .refine((written) => !/(#L?|:)\d+(-L?\d+)?$/.test(written), { error: "names a line, which moves. Write file#symbol" })
  .transform((written) => {
    const withoutReceiver = written.replace(/(?<=[#:])\(\*?(\w+)\)/, "$1");
    const [, file = written, symbol] = /^(.+?)(?:#|::?)\s*([^/\\\s()]+)(?:\(\))?$/.exec(withoutReceiver) ?? [];
    return { path: normalPath(file), ...(symbol === undefined ? {} : { symbol }) };
  });

const service = table(
  { folders: listOf(path("a folder").transform(normalPath)), stack: listOf(text("a name")), confirmed },
  "{ folders: [src] }",
);
const useCase = table({ entries: listOf(entry), confirmed }, "{ entries: [src/refund.ts#refund] }");
const contract = table(
  {
    kind: z.enum(CONTRACT_KINDS, {
      error: ({ input }) => {
        const near = nearest(String(input), CONTRACT_KINDS);
        return near ? `is not known. Write "${near}"` : `must be one of ${CONTRACT_KINDS.join(", ")}`;
      },
    }),
    path: path("a file or a folder").transform(normalPath),
    confirmed,
  },
  "{ kind: database, path: db/migrations }",
);
const size = table({ max_lines: count.default(150), max_characters: count.default(12_000) }, "{ max_lines: 200 }");

const named = <Value extends z.ZodType>(value: Value) =>
  z.record(z.string(), value, { error: 'must have a name for each, as in "billing: ..."' }).default({});

const file = table(
  {
    version: z.literal(1, { error: "must be 1. A later one needs a newer holdstrue" }).optional(),
    services: named(orJust("folders", service.partial({ folders: true, stack: true }))),
    use_cases: named(orJust("entries", useCase)),
    contracts: z.array(contract, { error: 'must be a list, with "- " before each' }).default([]),
    ignore: listOf(text("a pattern")).default([]),
    agents_md: size.prefault({}),
    drafted: z.string({ error: "must be as holdstrue wrote it. Restore it, or take it out" }).default(""),
  },
  '"services:"',
);

export type KnowledgeFile = z.infer<typeof file>;

export const KNOWLEDGE: Dialect<KnowledgeFile> = {
  schema: file,
  keysAt(keys) {
    const place = `${keys[0] ?? ""}/${keys.length}`;
    const tables = {
      "/0": file,
      "services/2": service,
      "use_cases/2": useCase,
      "contracts/1": contract,
      "agents_md/1": size,
    };
    return Object.entries(tables).flatMap(([at, { shape }]) => (at === place ? Object.keys(shape) : []));
  },
  readWord(written, _bare, keys) {
    const word = written.trim().toLowerCase();
    const isField = keys.length === (keys[0] === "contracts" ? 2 : 3);
    if (keys[0] === "version" || keys[0] === "agents_md") return Number(word.replace(/[_,](?=\d{3}\b)/g, ""));
    if (isField && keys.at(-1) === "confirmed") return SWITCH_WORDS.get(word);
    return isField && keys.at(-1) === "kind" ? word.replace(/[ _]/, "-") : written.trim();
  },
};
