import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Listing } from "../../basis/tree.ts";
import { troubleOf } from "../../store/trouble.ts";
import { messageOf } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { storeFolder } from "../../workspace/repository.ts";
import { entryOf, type IndexEntry, type Presence, tokenOf } from "./entry.ts";
import { pace } from "./pace.ts";
import { isIndexed, readSource, textOf } from "./sources.ts";
import { type Fresh, type IndexRow, IndexStore } from "./store.ts";

/** What is known of a worktree's files as they are now. Lists of paths are in order. */
export interface Index {
  readonly present: Scan;
  /** Files that are left out as too large, binary or minified. */
  readonly skipped: readonly string[];
  entry(path: string): IndexEntry | undefined;
  text(path: string): string | undefined;
  /** The files that have a name in any spelling. */
  having(name: string, presence: Presence): string[];
  /** For each file, the modules that it imports or the names that it defines. */
  lists(what: "specifiers" | "names"): { path: string; items: string[] }[];
}

export type OnProgress = (done: number, total: number) => void;

const FILE = "index.db";
const BATCH_CHARACTERS = 300_000;
const MAX_ROUNDS = 5;

const DAMAGED = /not a database|malformed|corrupt|no such (table|column)|fts5|vtable/i;
const UNWRITABLE = /readonly|read-only|unable to open|disk|locked|EACCES|EPERM|EROFS|ENOSPC|EEXIST|ENOTDIR|EISDIR/;

/** Brings the index up to date and lends it to `work`, which may be started again if the index proves damaged. */
export async function withIndex<Result>(
  repo: Repo,
  work: (index: Index) => Promise<Result>,
  onProgress?: OnProgress,
): Promise<Result> {
  async function at(path: string): Promise<Result> {
    const store = new IndexStore(path);
    try {
      const index = await inTurn(() => update(repo, store, onProgress));
      return await work(index).finally(() => store.release());
    } finally {
      store.close();
    }
  }

  for (const path of placesFor(repo)) {
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      return await at(path).catch((error) => {
        if (!(error instanceof SyntaxError || (hasCode(error) && DAMAGED.test(wordsOf(error))))) throw error;
        IndexStore.discard(path);
        return at(path);
      });
    } catch (error) {
      if (!hasCode(error) || !UNWRITABLE.test(wordsOf(error))) throw error;
    }
  }
  return at(":memory:");
}

/** SQLite's errors and the system's have one. Ours, which may quote anything, do not. */
const hasCode = (error: unknown) => error instanceof Error && ("code" in error || troubleOf(error) !== undefined);

/** Without the file's path, which may have any word in it. */
const wordsOf = (error: unknown) => troubleOf(error)?.detail ?? messageOf(error);

/** The store, and then wherever this worktree's evidence can be written. */
function* placesFor({ worktree, evidenceStore }: Repo): Generator<string> {
  yield join(storeFolder(worktree), FILE);

  const marker = evidenceStore.write(`${FILE}.place`, "") && evidenceStore.find(`${FILE}.place`);
  if (marker) yield join(dirname(marker.path), FILE);
}

let latest: Promise<unknown> = Promise.resolve();

/** Tasks that start together have the same files, which only the first then has to parse. */
function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = latest.then(work);
  latest = result.catch(() => undefined);
  return result;
}

/** Leaves the store held. */
async function update(repo: Repo, store: IndexStore, onProgress?: OnProgress): Promise<Index> {
  const present = scan(repo);
  const wanted = keysOf(present.listing());

  for (let round = 0; round < MAX_ROUNDS; round++) {
    const revision = store.revision();
    const rows = store.rows();
    const known = new Set(rows.map(({ key }) => key));
    const missing = [...wanted].filter(([key]) => !known.has(key));
    store.tidy(rows, (key) => wanted.has(key));
    await parseAll(repo, store, missing, wanted, onProgress);

    store.hold();
    const added = store.rows(rows.at(-1)?.id);
    const current = store.revision() === revision ? [...rows, ...added] : store.rows();
    const needed = current.filter(({ key }) => wanted.has(key));
    if (needed.length >= wanted.size) return indexOf(repo, store, present, wanted, needed);
    store.release();
  }
  throw new Error("Other processes keep emptying the code index. Try again when they have ended.");
}

function keysOf(listing: Listing): Map<string, string> {
  const wanted = new Map<string, string>();
  for (const [path, hash] of listing) if (isIndexed(path, hash)) wanted.set(`${hash.slice(1)} ${path}`, path);
  return wanted;
}

/** A file that has changed since it was listed is kept under the hash of what was read, and `wanted` is corrected. */
async function parseAll(
  { worktree }: Repo,
  store: IndexStore,
  missing: readonly (readonly [key: string, path: string])[],
  wanted: Map<string, string>,
  onProgress?: OnProgress,
): Promise<void> {
  let batch: Fresh[] = [];
  let characters = 0;

  for (const [done, [listed, path]] of missing.entries()) {
    onProgress?.(done, missing.length);
    if (store.has(listed)) continue;

    const bytes = readSource(worktree.root, path);
    const algorithm = listed.indexOf(" ") === 40 ? "sha1" : "sha256";
    const hash = bytes && createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
    const key = `${hash ?? "unread"} ${path}`;
    wanted.delete(listed);
    wanted.set(key, path);

    const text = textOf(bytes);
    if (!store.has(key))
      batch.push({ key, content: text === undefined ? text : { text, entry: await entryOf(path, text) } });
    characters += text?.length ?? 0;
    if (characters > BATCH_CHARACTERS) {
      store.add(batch);
      [batch, characters] = [[], 0];
    }
    await pace();
  }

  if (batch.length > 0) store.add(batch);
  if (missing.length > 0) onProgress?.(missing.length, missing.length);
}

function indexOf(
  { worktree }: Repo,
  store: IndexStore,
  present: Scan,
  wanted: ReadonlyMap<string, string>,
  rows: readonly IndexRow[],
): Index {
  const paths = new Map<number, string>();
  const ids = new Map<string, number>();
  const skipped = new Set<string>();
  for (const { id, key, readable } of rows) {
    const path = wanted.get(key);
    if (path === undefined) continue;

    paths.set(id, path);
    if (readable) ids.set(path, id);
    else skipped.add(path);
  }

  return {
    present,
    skipped: [...skipped].sort(),
    entry: (path) => store.entry(ids.get(path) ?? -1),
    text: (path) => (ids.has(path) ? textOf(readSource(worktree.root, path)) : undefined),
    having: (name, presence) =>
      store
        .withToken(tokenOf(name, presence))
        .flatMap((id) => paths.get(id) ?? [])
        .sort(),
    lists: (what) =>
      store.lists(what).flatMap(({ id, items }) => {
        const path = paths.get(id);
        return path === undefined ? [] : { path, items };
      }),
  };
}
