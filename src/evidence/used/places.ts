/** Files and folders that a run may read, and that git does not list. Each has a digest of its content. */
import { readFileSync, type Stats } from "node:fs";
import { resolve } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import { orUndefined } from "../../text/errors.ts";
import { entriesIn } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import { statOf } from "../../workspace/files.ts";
import { OutOfTime } from "../../workspace/process.ts";
import { isSettled, stampOf } from "../../workspace/stamps.ts";

export interface UsedPlace {
  /** From the worktree's root, or absolute. A folder's ends in a slash. */
  readonly name: string;
  readonly kind: "settings" | "source" | "packages";
  readonly digest: string;
  /** Its files, each with the time of its latest change. */
  readonly files: readonly (readonly [name: string, changedAt: number])[];
}

/** By name, a digest of a place's stamps, and of the content that went with them. */
interface Digests {
  readonly version: 1;
  readonly places: Record<string, readonly [stamps: string, content: string]>;
}

/** Takes a path below the place, which ends in a slash for a folder. */
type Filter = (path: string) => boolean;

const FILE = "used.json";
const MAX_ENTRIES = 50_000;
/** A larger place counts as changed whenever it is written. */
const MAX_READ_BYTES = 64 * 1024 * 1024;

/** `close` keeps the digests, so that a place is read again only when its stamps change. */
export function placeReader({ evidenceStore, worktree: { root }, deadline }: Repo) {
  let known: Digests["places"] | undefined;
  let isChanged = false;

  function read(name: string, kind: UsedPlace["kind"], counts: Filter): UsedPlace | undefined {
    if (Date.now() > deadline) throw new OutOfTime("there was no time to look at the ignored files");

    const files = filesAt(root, name, counts);
    if (files.length === 0) return undefined;

    known ??= evidenceStore.readRecord<Digests>(FILE, 1)?.places ?? {};
    const stamps = oneWayDigest(files.map(([path, stats]) => `${path} ${stampOf(stats)}`).join("\n"));
    const [knownStamps, knownContent] = Object.hasOwn(known, name) ? (known[name] ?? []) : [];
    const digest = (knownStamps === stamps && knownContent) || (contentOf(root, files) ?? stamps);
    if (knownStamps !== stamps && files.every(([, stats]) => isSettled(stats))) {
      known[name] = [stamps, digest];
      isChanged = true;
    }
    return { name, kind, digest, files: files.map(([path, { ctimeMs }]) => [path, ctimeMs]) };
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

function filesAt(root: string, name: string, counts: Filter): [string, Stats][] {
  const top = statOf(resolve(root, name));
  if (!top?.isDirectory()) return top?.isFile() && counts("") ? [[name, top]] : [];

  const start = name.replace(/\/?$/, "/");
  const files: [string, Stats][] = [];
  const folders = [""];
  let entries = 0;
  // The loop goes on to the folders that it adds.
  for (const folder of folders) {
    for (const entry of entriesIn(resolve(root, start + folder))) {
      const path = folder + entry.name + (entry.isDirectory() ? "/" : "");
      if (++entries > MAX_ENTRIES) return files;
      if (!counts(path)) continue;

      const stats = entry.isDirectory() ? void folders.push(path) : statOf(resolve(root, start + path));
      if (stats?.isFile()) files.push([start + path, stats]);
    }
  }
  return files;
}

function contentOf(root: string, files: readonly [string, Stats][]): string | undefined {
  if (files.reduce((bytes, [, { size }]) => bytes + size, 0) > MAX_READ_BYTES) return undefined;

  const digestOf = ([path, stats]: [string, Stats]) =>
    orUndefined(() => oneWayDigest(readFileSync(resolve(root, path)))) ?? stampOf(stats);
  return oneWayDigest(files.map((file) => `${file[0]} ${digestOf(file)}`).join("\n"));
}
