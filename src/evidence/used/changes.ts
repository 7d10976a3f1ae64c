/** What has changed since a run, of all that it used besides the files that git lists. */
import { resolve } from "node:path";
import { memo, once } from "../../basis/memo.ts";
import type { Check } from "../../config/config.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { type Receipt, usedFile } from "../checks/receipt.ts";
import { leftByRuns } from "./left.ts";
import { type Dated, lookUntil, removedAt, type UsedPlace } from "./places.ts";
import { hasChanged } from "./programs.ts";
import { placesOf, type Reach, USED_VERSION, type Used } from "./used.ts";
import { changedVariables } from "./variables.ts";

export interface UsedChange {
  /** A path, a program's name, or a variable's with a `$`. */
  readonly name: string;
  /** Undefined for what is no file. */
  readonly at?: number;
  /** Set if there was no time to see whether it has changed. */
  readonly isUnseen?: true;
}

export type UsedChanges = (check: Check, receipt: Receipt) => readonly UsedChange[];

const NOWHERE: Reach = { builds: [], links: [], packages: [] };
const MAX_NAMED = 20;

const byScan = new WeakMap<Scan, { readonly environment: Repo["environment"]; readonly changes: UsedChanges }>();

/** Like a scan, the answers are for one moment. */
export function usedChanges(repo: Repo, present: Scan): UsedChanges {
  const { environment } = repo;
  const known = byScan.get(present);
  const changes = known && known.environment === environment ? known.changes : finder(repo, present);
  byScan.set(present, { environment, changes });
  return changes;
}

function finder(repo: Repo, present: Scan): UsedChanges {
  const { evidenceStore, worktree } = repo;
  const left = once(() => leftByRuns(repo));
  const until = once(() => lookUntil(repo));
  const placesFor = memo((check: Check) =>
    memo((reach: string) => placesOf(repo, check, present, JSON.parse(reach), until())),
  );
  const known = new Map<string, readonly UsedChange[]>();

  function find(check: Check, receipt: Receipt): UsedChange[] {
    const used = evidenceStore.readRecord<Used>(usedFile(receipt.id), USED_VERSION);
    const run = { receipt, used, endedAt: evidenceStore.find(`${receipt.id}.json`)?.writtenAt ?? 0 };
    const { builds, links, packages } = used ?? NOWHERE;
    const places = placesFor(check)(JSON.stringify({ builds, links, packages, isPart: receipt.part !== undefined }));
    const inPlaces = places.flatMap((place) => (isByproduct(place, run) ? [] : changesIn(place, run)));
    if (!used) return inPlaces;

    const names = new Set(places.map(({ name }) => name));
    const isMadeByIt = (name: string) => used.written.includes(name) && (!name.endsWith("/") || builds.includes(name));
    const gone = Object.keys(used.places).filter((name) => !names.has(name) && !isMadeByIt(name));
    const variables = repo.environment ? changedVariables(repo, present, check, used.variables, receipt.by) : [];
    return [
      ...inPlaces,
      ...gone.map((name) => ({ name, at: removedAt(resolve(worktree.root, name)) })),
      ...used.programs.filter((each) => hasChanged(repo, each)).map(({ name }) => ({ name: `the program ${name}` })),
      ...variables.map((name) => ({ name: `$${name}` })),
    ];
  }

  /** Whether only checks have written it since, and this check does so too, or no two runs leave it alike. */
  function isByproduct({ name, digest }: UsedPlace, { used, endedAt }: Run): boolean {
    const place = left().get(name);
    if (!place || place.digest !== digest || place.editedAt >= endedAt) return false;
    return place.varies || used?.written.includes(name) === true;
  }

  return (check, receipt) => {
    const changes = known.get(receipt.id) ?? find(check, receipt);
    known.set(receipt.id, changes);
    return changes;
  };
}

interface Run {
  readonly receipt: Receipt;
  /** Undefined for a receipt that noted nothing. The files' times then decide. */
  readonly used: Used | undefined;
  readonly endedAt: number;
}

function changesIn({ name, kind, digest, outline, files, folders }: UsedPlace, run: Run): UsedChange[] {
  const { receipt, used, endedAt } = run;
  const then = used?.places[name];
  const isSameOutline = then !== undefined && then === outline;
  const isOutlineEnough = kind !== "packages" || receipt.part !== undefined;
  if ((then !== undefined && then === digest) || (isSameOutline && isOutlineEnough)) return [];

  // A run that had time only for the outline has not seen what was written while it ran.
  const since = isSameOutline && !used?.written.includes(name) ? receipt.startedAt : endedAt;
  const newer = changedSince(files, since);
  if (digest === undefined && !receipt.part) return [{ name, isUnseen: true }];
  if (newer.length > 0) return newer.slice(0, MAX_NAMED);
  if (!used || isSameOutline) return [];

  return [changedSince(folders, endedAt)[0] ?? { name }];
}

function changedSince(times: readonly Dated[], since: number): UsedChange[] {
  return times.flatMap(([name, at]) => (at >= since ? { name, at } : []));
}
