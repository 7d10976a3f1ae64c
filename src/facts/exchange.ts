/**
 * Facts between stores. Records are only ever added, so an exchange is a union. No file's content is part of it: the
 * lines that a fact cites are found again where git or the worktree has them.
 */

import type { Signer } from "../config/device.ts";
import type { Database } from "../store/database.ts";
import { hasAllRows } from "../store/soundness.ts";
import { orUndefined } from "../text/errors.ts";
import { type BatchEntry, type Doubter, entrySchema, MAX_BATCH_BYTES, readBatch, writeBatch } from "./batch.ts";
import type { Fact, Validation } from "./fact.ts";
import { allRecords, factById, insertFact, insertLink, insertValidation, validationsOf } from "./records.ts";

/** Stores those that the store lacks. Call it inside a transaction. */
export function adoptFacts(database: Database, facts: readonly Fact[]): void {
  for (const fact of facts) adopt(database, fact);
}

/** Returns whether it was new. What it rests on comes with it, so that it is not current without that. */
function adopt(database: Database, fact: Fact): boolean {
  if (factById(database, fact.id)) return false;

  insertFact(database, fact);
  for (const target of fact.dependsOn ?? [])
    insertLink(database, { source: fact.id, type: "depends_on", target, by: fact.creator, at: fact.createdAt });
  return true;
}

/**
 * The records that this store has and the `known` batches lack, if there are any. A batch that is bad or doubted counts
 * for nothing. What is too much for one batch is left for the next.
 */
export function unsharedBatch(
  database: Database,
  signer: Signer,
  known: readonly Buffer[],
  doubt: Doubter,
  redacted: (entry: BatchEntry) => BatchEntry = (entry) => entry,
): Buffer | undefined {
  const shared = new Set(known.flatMap((bytes) => orUndefined(() => readBatch(bytes, doubt))?.map(keyOf) ?? []));
  const entries: BatchEntry[] = [];
  let room = MAX_BATCH_BYTES / 2;
  for (const record of entriesIn(database)) {
    // One record that others must refuse would take all the rest with it.
    const entry = entrySchema.safeParse(record).data;
    if (!entry || shared.has(keyOf(entry))) continue;

    room -= Buffer.byteLength(JSON.stringify(entry));
    if (room < 0) break;
    entries.push(redacted(entry));
  }
  return entries.length > 0 ? writeBatch(entries, signer) : undefined;
}

/** Facts come last, so that none arrives before what bears on its state. */
function entriesIn(database: Database): object[] {
  const { facts, links, validations } = allRecords(database);
  return [
    ...links.map((link) => ({ type: "link", link })),
    ...validations.map((each) => ({ type: "validation", ...each })),
    ...facts.map((fact) => ({ type: "fact", fact })),
  ];
}

/** Equal for two records that a store would keep as one. */
function keyOf(entry: BatchEntry): string {
  if (entry.type === "fact") return entry.fact.id;
  if (entry.type === "link") return `${entry.link.source} ${entry.link.type} ${entry.link.target}`;
  return `${entry.of} ${wordOf(entry.validation)}`;
}

const wordOf = ({ by, at, confidence }: Validation) => JSON.stringify([Object.entries(by).sort(), at, confidence]);

/** Adds all that is new in a batch, or throws one line and adds nothing. Returns how many facts were new. */
export function takeBatch(database: Database, bytes: Buffer, doubt: Doubter): number {
  return takeEntries(database, readBatch(bytes, doubt));
}

/**
 * Adds the records of a damaged database if every one can be read and none is known to be missing, since a fact
 * without its links could seem to hold. Returns whether that is so.
 */
export function salvageFacts(damaged: Database, fresh: Database): boolean {
  const entries = orUndefined(() => entriesIn(damaged).map((record) => entrySchema.parse(record)));
  const tables = ["facts", "links", "validations"] as const;
  if (!entries || !tables.every((table) => hasAllRows(damaged, table))) return false;

  const found = new Set(entries.map(keyOf));
  const isWhole = entriesIn(fresh).every((record) =>
    found.has(orUndefined(() => keyOf(entrySchema.parse(record))) ?? ""),
  );
  if (isWhole) takeEntries(fresh, entries);
  return isWhole;
}

function takeEntries(database: Database, entries: readonly BatchEntry[]): number {
  return database.transaction(() => {
    let added = 0;
    for (const entry of entries) {
      if (entry.type === "fact") added += Number(adopt(database, entry.fact));
      else if (entry.type === "link") insertLink(database, entry.link);
      else if (!validationsOf(database, entry.of).map(wordOf).includes(wordOf(entry.validation)))
        insertValidation(database, entry.of, entry.validation);
    }
    return added;
  });
}
