/** Files and folders that a run may read, and that git does not list. Each has a digest of its content. */
import { readFileSync, type Stats } from "node:fs";
import { dirname, resolve } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import { once } from "../../basis/memo.ts";
import { orUndefined } from "../../text/errors.ts";
import { entriesIn } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import { statOf } from "../../workspace/files.ts";
import { isSettled, stampOf } from "../../workspace/stamps.ts";
import { keyedDigest } from "./key.ts";

export type Dated = readonly [name: string, changedAt: number];

export interface UsedPlace {
  /** From the worktree's root, or absolute. A folder's ends in a slash. */
  readonly name: string;
  readonly kind: "settings" | "source" | "packages";
  /** Undefined if there was no time for it. */
  readonly digest: string | undefined;
  /** A quicker digest: of its files' stamps, or of the entries at the top of a folder of packages. */
  readonly outline: string | undefined;
  /** Of a package, only the latest. */
  readonly files: readonly Dated[];
  readonly count: number;
  /** A removal leaves no other time than a folder's. A tool's cache moves that too. */
  readonly folders: readonly Dated[];
}

/** By name, a digest of a place's stamps, and of the content that went with them. */
interface Digests {
  readonly version: 1;
  readonly places: Record<string, readonly [stamps: string, content: string]>;
}

/** Takes a path below the place, which ends in a slash for a folder. */
type Filter = (path: string) => boolean;

type Found = readonly [path: string, stats: Stats];

const FILE = "used.json";
const MAX_ENTRIES = 50_000;
/** A larger place counts as changed whenever it is written. */
const MAX_READ_BYTES = 64 * 1024 * 1024;

/** It reads nothing after `until`. `close` keeps the digests, so that a place is read again only when its stamps change. */
export function placeReader({ evidenceStore, worktree: { root }, home }: Repo, until: number) {
  const keyed = once(() => keyedDigest(home));
  let known: Digests["places"] | undefined;
  let isChanged = false;

  function read(name: string, kind: UsedPlace["kind"], counts: Filter): UsedPlace | undefined {
    const found = filesAt(root, name, counts, until);
    if (!found) return { name, kind, digest: undefined, outline: undefined, files: [], count: 0, folders: [] };

    const { files, folders } = found;
    if (files.length === 0) return undefined;

    const outline = keyed()(files.map(([path, stats]) => `${path} ${stampOf(stats)}`).join("\n"));
    const times = files.map(([path, { ctimeMs }]): Dated => [path, ctimeMs]);
    return { name, kind, digest: digestOf(name, files, outline), outline, files: times, count: files.length, folders };
  }

  function digestOf(name: string, files: readonly Found[], stamps: string): string | undefined {
    known ??= evidenceStore.readRecord<Digests>(FILE, 1)?.places ?? {};
    if (known[name]?.[0] === stamps) return known[name][1];
    if (files.reduce((bytes, [, { size }]) => bytes + size, 0) > MAX_READ_BYTES) return stamps;

    const contents: string[] = [];
    for (const [path, stats] of files) {
      if (Date.now() > until) return undefined;
      contents.push(`${path} ${orUndefined(() => oneWayDigest(readFileSync(resolve(root, path)))) ?? stampOf(stats)}`);
    }

    const digest = keyed()(contents.join("\n"));
    if (files.every(([, stats]) => isSettled(stats))) {
      known[name] = [stamps, digest];
      isChanged = true;
    }
    return digest;
  }

  function close(): void {
    if (!isChanged || !known) return;

    const places = Object.entries(known).filter(([name]) => statOf(resolve(root, name)));
    const digests: Digests = { version: 1, places: Object.fromEntries(places) };
    evidenceStore.writeRecord(FILE, digests);
    isChanged = false;
  }
  return { read, close };
}

/** Undefined if there was no time. */
function filesAt(root: string, name: string, counts: Filter, until: number) {
  const files: Found[] = [];
  const folders: Dated[] = [];
  const top = statOf(resolve(root, name));
  if (!top?.isDirectory()) return { files: top?.isFile() && counts("") ? [[name, top] as const] : [], folders };

  const start = name.replace(/\/?$/, "/");
  const waiting = [""];
  let entries = 0;
  // The loop goes on to the folders that it adds.
  for (const folder of waiting) {
    if (Date.now() > until) return undefined;

    const place = resolve(root, start + folder);
    folders.push([start + folder, statOf(place)?.ctimeMs ?? 0]);
    for (const entry of entriesIn(place)) {
      const path = folder + entry.name + (entry.isDirectory() ? "/" : "");
      if (!counts(path)) continue;
      if (++entries > MAX_ENTRIES) return { files, folders };

      if (entry.isDirectory()) waiting.push(path);
      const stats = entry.isDirectory() ? undefined : statOf(`${place}/${entry.name}`);
      if (stats?.isFile()) files.push([start + path, stats]);
    }
  }
  return { files, folders };
}

/** The latest time at which a path that is gone may have been removed. */
export function removedAt(path: string): number {
  return statOf(path)?.ctimeMs ?? removedAt(dirname(path));
}

/** In a hook, looking at what a run used gets half of the time that is left, so that the answer is still given. */
export function lookUntil({ deadline }: Repo): number {
  return (Date.now() + deadline) / 2;
}
