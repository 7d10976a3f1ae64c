import { digest } from "../basis/digest.ts";
import { type Difference, differences, type Listing, type Tree } from "../basis/tree.ts";
import type { EvidenceStore } from "../store/evidence-store.ts";

interface StoredListing {
  readonly version: 1;
  readonly files: readonly (readonly [path: string, hash: string])[];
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

/** A tree whose base is this listing. */
export function storeListing(evidenceStore: EvidenceStore, listing: Listing): Tree {
  const stored: StoredListing = { version: 1, files: [...listing].sort(([a], [b]) => (a < b ? -1 : 1)) };
  const text = JSON.stringify(stored);
  const base = digest(text);

  remember(base, listing);
  evidenceStore.write(`${FOLDER}/${base}.json`, text);
  evidenceStore.remove(...evidenceStore.latest(FOLDER).slice(KEPT));
  return { base, delta: [] };
}

/** Undefined if the earlier tree is so old that its listing has gone. */
export function changesBetween(evidenceStore: EvidenceStore, before: Tree, after: Tree): Difference[] | undefined {
  return differences(before, after, (base) => {
    const stored = loaded.has(base) ? undefined : evidenceStore.readRecord<StoredListing>(`${FOLDER}/${base}.json`, 1);
    if (stored) remember(base, new Map(stored.files));
    return loaded.get(base);
  });
}

export function idOf(tree: Tree): string {
  return digest(JSON.stringify(tree));
}
