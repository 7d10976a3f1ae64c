/** Writes drafts and confirmations into the knowledge file. */
import { isDeepStrictEqual } from "node:util";
import { suggestion } from "../../config/suggestion.ts";
import type { Path } from "../../config/yaml.ts";
import { orUndefined } from "../../text/errors.ts";
import { quote } from "../../text/plain.ts";
import { type EntryPoint, KNOWLEDGE_FILE, type Knowledge, parseKnowledge } from "../root.ts";
import type { KnowledgeDraft } from "./draft.ts";
import { addItems, setKey, setWords } from "./yaml-edit.ts";

export const NEW_FILE = `# Where things are in this project. \`holdstrue map\` drafts entries, and people keep them.
# If a draft is right, set \`confirmed: true\`. If not, correct it or delete it: it does not come back.
version: 1

services:

# Where each begins, as in \`refund an order: [src/refunds.ts#createRefund]\`
use_cases:

# What others rely on: APIs, schemas, events, state machines and transactions
contracts:
`;

const DRAFTED = "What `holdstrue map` has drafted so far. Without this line, it drafts again what was deleted.";

/** An entry of any section. */
export interface KnowledgeEntry {
  readonly section: "services" | "use_cases" | "contracts";
  /** A contract goes by its path. */
  readonly name: string;
  readonly detail: string;
  readonly confirmed: boolean;
  readonly keys: Path;
}

export function entriesOf({ services, useCases, contracts }: Knowledge): KnowledgeEntry[] {
  const entry = (
    section: KnowledgeEntry["section"],
    key: PropertyKey,
    name: string,
    details: string[],
    confirmed: boolean,
  ) => ({
    section,
    name,
    detail: details.join(", "),
    confirmed,
    keys: [section, key],
  });
  return [
    ...services.map(({ name, folders, confirmed }) => entry("services", name, name, [...folders], confirmed)),
    ...useCases.map(({ name, entries, confirmed }) => entry("use_cases", name, name, entries.map(written), confirmed)),
    ...contracts.map(({ kind, path, confirmed }, index) => entry("contracts", index, path, [kind], confirmed)),
  ];
}

export function withDraft(bytes: Buffer, draft: KnowledgeDraft): Buffer {
  if (draft.marks.length === 0) return bytes;

  const kept = parseKnowledge(bytes);
  const services = draft.services.map(
    ({ name, folders, stack }) =>
      `${word(name)}: { folders: ${list(folders)}, stack: ${list(stack)}, confirmed: false }`,
  );
  const useCases = draft.useCases.map(
    ({ name, entries }) => `${word(name)}: { entries: ${list(entries.map(written))}, confirmed: false }`,
  );
  const contracts = draft.contracts.map(({ kind, path }) => `{ kind: ${kind}, path: ${word(path)}, confirmed: false }`);

  const added = [
    { key: "services", isList: false, items: services },
    { key: "use_cases", isList: false, items: useCases },
    { key: "contracts", isList: true, items: contracts },
  ].reduce(addItems, bytes);
  const marked = setKey(added, "drafted", JSON.stringify([...kept.drafted, ...draft.marks].join(" ")), DRAFTED);
  return vetted(marked, [...entriesOf(kept), ...entriesOf(draft)]);
}

/** Confirms the entries of these names, or all if none is given. */
export function withConfirmed(bytes: Buffer, names: readonly string[]): { bytes: Buffer; confirmed: KnowledgeEntry[] } {
  const entries = entriesOf(parseKnowledge(bytes));
  const known = entries.map(({ name }) => name);
  const wanted = names.map((name) => (known.includes(name) ? name : name.replace(/^\.\/|\/$/g, "")));
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`${KNOWLEDGE_FILE} has no entry ${quote(unknown)}. ${suggestion(unknown, known, "entries")}`);

  const confirmed = entries.filter((each) => !each.confirmed && (wanted.length === 0 || wanted.includes(each.name)));
  const places = confirmed.map(({ keys }) => [...keys, "confirmed"]);
  const expected = entries.map((each) => (confirmed.includes(each) ? { ...each, confirmed: true } : each));
  return { bytes: vetted(setWords(bytes, places, "true"), expected), confirmed };
}

/** YAML has more forms than an edit in place can allow for, so the result is read back before it is kept. */
function vetted(bytes: Buffer, expected: readonly KnowledgeEntry[]): Buffer {
  const gist = (entries: readonly KnowledgeEntry[]) => entries.map(({ keys, ...rest }) => JSON.stringify(rest)).sort();
  if (orUndefined(() => isDeepStrictEqual(gist(entriesOf(parseKnowledge(bytes))), gist(expected)))) return bytes;
  throw new Error(
    `${KNOWLEDGE_FILE}: it cannot be edited as it is laid out, and is unchanged. Write its aliases out, and indent it with spaces.`,
  );
}

const written = ({ path, symbol }: EntryPoint) => (symbol === undefined ? path : `${path}#${symbol}`);

const list = (items: readonly string[]) => `[${items.map(word).join(", ")}]`;

function word(text: string): string {
  const isPlain = /^(\.|\p{L}( ?[\p{L}\p{N}_./+-]#?)*#?)$/u.test(text) && !/^(null|true|false)$/i.test(text);
  return isPlain ? text : JSON.stringify(text);
}
