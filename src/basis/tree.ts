/** By path from the worktree's root, a hash of each file's content. */
export type Listing = ReadonlyMap<string, string>;

export type Hashed = readonly [path: string, hash: string];

/** A file's hash in two states. An empty hash stands for no file. */
export type Difference = readonly [path: string, before: string, after: string];

/**
 * The content of a worktree: a stored listing or a tree in git, and what differs from it. Most trees share their base, so they are
 * small, and comparing two needs no listing.
 */
export interface Tree {
  readonly base: string;
  readonly delta: readonly Difference[];
}

/** The files at one moment, with the means to tell how they differ from those at another. */
export interface Files {
  readonly tree: Tree;
  /** What differs between two bases. Undefined if one of them has gone. */
  between(before: string, after: string): readonly Difference[] | undefined;
}

/** What has changed since a tree, in order of path. Undefined if that is no longer known. */
export function differences(before: Tree, { tree: after, between }: Files): Difference[] | undefined {
  const ofBases = before.base === after.base ? [] : between(before.base, after.base);
  return ofBases && chain(before.delta.map(reversed), ofBases, after.delta);
}

/** The net effect of several steps, each of which starts where the one before it ends. */
export function chain(...steps: (readonly Difference[])[]): Difference[] {
  const net = new Map<string, Difference>();
  for (const [path, before, after] of steps.flat()) net.set(path, [path, net.get(path)?.[1] ?? before, after]);
  return [...net.values()].filter(([, before, after]) => before !== after).sort(([a], [b]) => (a < b ? -1 : 1));
}

export function reversed([path, before, after]: Difference): Difference {
  return [path, after, before];
}

export function listingDifferences(before: Listing, after: Listing): Difference[] {
  const found: Difference[] = [];
  for (const [path, hash] of before) if (after.get(path) !== hash) found.push([path, hash, after.get(path) ?? ""]);
  for (const [path, hash] of after) if (!before.has(path)) found.push([path, "", hash]);
  return found;
}
