/** What has changed since a run, of all that it used besides the files that git lists. */
import { memo, once } from "../../basis/memo.ts";
import type { Check } from "../../config/config.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { type Receipt, usedFile } from "../checks/receipt.ts";
import { changedPackage } from "./packages.ts";
import type { UsedPlace } from "./places.ts";
import { hasChanged } from "./programs.ts";
import { leftByRuns, placesOf, type Used } from "./used.ts";
import { changedVariables } from "./variables.ts";

export interface UsedChange {
  /** A path, a program's name, or a variable's with a `$`. */
  readonly name: string;
  /** Undefined for what is no file, or is gone. */
  readonly at?: number;
}

export type UsedChanges = (check: Check, receipt: Receipt) => readonly UsedChange[];

const NOWHERE = { builds: [], links: [], packages: [] };
const MAX_NAMED = 20;

const justRecorded = new WeakMap<Scan, string>();
const byScan = new WeakMap<Scan, { readonly environment: Repo["environment"]; readonly changes: UsedChanges }>();

/** What a receipt has noted as it was made is still so for the scan that it was made with. */
export function markRecorded(present: Scan, { id }: Receipt): void {
  justRecorded.set(present, id);
}

/** Like a scan, the answers are for one moment. */
export function usedChanges(repo: Repo, present: Scan): UsedChanges {
  const { environment } = repo;
  const known = byScan.get(present);
  const changes = known && known.environment === environment ? known.changes : finder(repo, present);
  byScan.set(present, { environment, changes });
  return changes;
}

function finder(repo: Repo, present: Scan): UsedChanges {
  const { evidenceStore, worktree, deadline } = repo;
  const left = once(() => leftByRuns(repo));
  const placesFor = memo((check: Check) => memo((reach: string) => placesOf(repo, check, present, JSON.parse(reach))));
  const untouchedSince = new Map<string, number>();
  const latestFound = new Map<string, Required<UsedChange>>();
  const known = new Map<string, readonly UsedChange[]>();

  function inPackages({ name }: UsedPlace, time: number): UsedChange[] {
    const earlier = latestFound.get(name);
    if (earlier && earlier.at >= time) return [earlier];
    if ((untouchedSince.get(name) ?? Infinity) <= time) return [];

    const changed = changedPackage(worktree.root, name, time, deadline);
    if (changed) latestFound.set(name, changed);
    else untouchedSince.set(name, time);
    return changed ? [changed] : [];
  }

  function find(check: Check, receipt: Receipt): UsedChange[] {
    const endedAt = evidenceStore.find(`${receipt.id}.json`)?.writtenAt ?? 0;
    if (receipt.id === justRecorded.get(present)) return [];

    const used = evidenceStore.readRecord<Used>(usedFile(receipt.id), 1);
    const { builds, links, packages } = used ?? NOWHERE;
    const places = placesFor(check)(JSON.stringify({ builds, links, packages }));
    const newerIn = ({ files }: UsedPlace) => files.flatMap(([name, at]) => (at >= endedAt ? { name, at } : []));
    // A receipt that did not note them goes by their times alone.
    const then = new Map(
      used
        ? Object.entries(used.places)
        : places.flatMap((place) => (newerIn(place).length > 0 ? [] : [[place.name, place.digest]])),
    );

    const isByproduct = ({ name, digest }: UsedPlace) =>
      left().get(name)?.digest === digest && (left().get(name)?.varies || used?.written.includes(name));
    const differing = places.filter((place) => then.get(place.name) !== place.digest && !isByproduct(place));
    const gone = [...then.keys()].filter(
      (name) => !places.some((place) => place.name === name) && !used?.written.includes(name),
    );
    const changedInEnvironment =
      used && repo.environment ? changedVariables(repo, present, check, used.variables, receipt.by) : [];
    const changes = [
      ...differing.flatMap((place) =>
        newerIn(place).length > 0 ? newerIn(place).slice(0, MAX_NAMED) : { name: place.name },
      ),
      ...gone.map((name) => ({ name })),
      ...(used?.programs ?? [])
        .filter((each) => hasChanged(repo, each))
        .map(({ name }) => ({ name: `the program ${name}` })),
      ...changedInEnvironment.map((name) => ({ name: `$${name}` })),
    ];
    // A part proves nothing, and so is not worth a look at every installed file.
    if (changes.length > 0 || receipt.part) return changes;

    const installed = places.filter((place) => place.kind === "packages" && then.get(place.name) === place.digest);
    return installed.flatMap((place) => inPackages(place, endedAt));
  }

  return (check, receipt) => {
    const changes = known.get(receipt.id) ?? find(check, receipt);
    known.set(receipt.id, changes);
    return changes;
  };
}
