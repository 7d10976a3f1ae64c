import { digest } from "../basis/digest.ts";
import {
  type Difference,
  differences,
  type Files,
  type Hashed,
  type Listing,
  listingDifferences,
  type Tree,
} from "../basis/tree.ts";
import type { EvidenceStore } from "../store/evidence-store.ts";

interface StoredListing {
  readonly version: 1;
  readonly files: readonly Hashed[];
}

const FOLDER = "listings";
const KEPT = 8;

/** By base. A listing never changes, and one that could not be stored is only here. */
const loaded = new Map<string, Listing>();

/** A server lives for days, so it holds no more listings than the store does. */
function remember(base: string, listing: Listing): void {
  loaded.delete(base);
  loaded.set(base, listing);
  for (const oldest of [...loaded.keys()].slice(0, -KEPT)) loaded.delete(oldest);
}

/** A tree whose base is these files, which are in order of path. */
export function storeListing(evidenceStore: EvidenceStore, files: readonly Hashed[]): Tree {
  const stored: StoredListing = { version: 1, files };
  const text = JSON.stringify(stored);
  const base = digest(text);

  if (!evidenceStore.write(`${FOLDER}/${base}.json`, text)) remember(base, new Map(files));
  evidenceStore.remove(...evidenceStore.latest(FOLDER).slice(KEPT));
  return { base, delta: [] };
}

/** A tree as a present for `compare`, among the trees that scans have given. */
export function filesAt(evidenceStore: EvidenceStore, tree: Tree): Files {
  function load(base: string): Listing | undefined {
    const stored = loaded.has(base) ? undefined : evidenceStore.readRecord<StoredListing>(`${FOLDER}/${base}.json`, 1);
    if (stored) remember(base, new Map(stored.files));
    return loaded.get(base);
  }

  return {
    tree,
    between(before, after) {
      const old = load(before);
      const fresh = old && load(after);
      return fresh && listingDifferences(old, fresh);
    },
  };
}

/** Undefined if the earlier tree is so old that its listing has gone. */
export function changesBetween(evidenceStore: EvidenceStore, before: Tree, after: Tree): Difference[] | undefined {
  return differences(before, filesAt(evidenceStore, after));
}

export function idOf(tree: Tree): string {
  return digest(JSON.stringify(tree));
}
