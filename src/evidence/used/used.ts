/** What a run used besides the files that git lists. It is noted when the run ends. */
import { join, relative, resolve } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { isCheckout, isEnvironment } from "../../tree/folders.ts";
import { idOf } from "../../tree/listings.ts";
import { coverageOf, matcherOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { isRebuilt } from "../../tree/snapshots/rebuilt.ts";
import { realPath, statOf } from "../../workspace/files.ts";
import { snapshot, unique } from "../project/files.ts";
import { type TracedCall, trace } from "../project/trace.ts";
import { generatedTypes, isSettings, isSource, usedBuilds } from "./ignored.ts";
import { noteLeft } from "./left.ts";
import { installedIn, linkedPackages, outlineOfPackages, withEveryFile } from "./packages.ts";
import { lookUntil, placeReader, removedAt, type UsedPlace } from "./places.ts";
import { programsOf, pythonPackages, type UsedProgram, unlistedPrograms } from "./programs.ts";
import { presentVariables, type UsedVariables } from "./variables.ts";

/** The places that a check's own command, links and tests lead to. The others are found among the ignored files. */
export interface Reach {
  readonly builds: readonly string[];
  readonly links: readonly string[];
  readonly packages: readonly string[];
}

export interface Used extends Reach {
  readonly version: typeof USED_VERSION;
  /** By name, the digest of each place, or its outline if there was no time. */
  readonly places: Readonly<Record<string, string>>;
  /** Of the settings and packages, the number of files in each place. */
  readonly counts: Readonly<Record<string, number>>;
  /** Those that were written while it ran. */
  readonly written: readonly string[];
  /** The ignored source that has been written during any of its runs. */
  readonly generated: readonly string[];
  readonly programs: readonly UsedProgram[];
  readonly variables: UsedVariables;
}

export const USED_VERSION = 2;

export interface EndedRun {
  readonly startedAt: number;
  readonly isPart: boolean;
  /** Whether nothing is known to have run beside it. */
  readonly alone: boolean;
  /** Of the run before. */
  readonly earlier: Used | undefined;
}

const MAX_LINKS = 500;
const INSTALLS = /^(uv|pdm|hatch|pixi|rye|pip3?|install|ci|i|sync)$/;

/** `doubtful` are the places that changed while it ran, unless the check is known to write them. */
export function noteUsed(repo: Repo, check: Check, present: Scan, run: EndedRun) {
  const { root } = repo.worktree;
  const { startedAt, isPart, earlier } = run;
  const until = lookUntil(repo);
  const calls = trace(check, snapshot(filesOnDisk(root))).steps;
  const programs = programsOf(repo, calls);
  const packages = pythonPackages(repo, calls, programs);
  const links = [
    ...unlistedPrograms(repo, present, calls),
    ...generatedTypes(repo, present, calls),
    ...linksOut(repo, check, present),
    ...[...installedIn(repo, present), ...packages].flatMap((name) => linkedPackages(root, name)),
  ];
  const reach: Reach = {
    builds: isPart ? [] : usedBuilds(repo, present, check, calls, until),
    links: unique(links).slice(0, MAX_LINKS),
    packages,
  };

  const places = placesOf(repo, check, present, { ...reach, isPart }, until);
  const written = places.filter(({ files }) => files.some(([, at]) => at > startedAt && at <= Date.now() + 1));
  const own = written.filter(ownWrites(root, check, calls, reach, run));
  noteLeft(repo, own, { by: `${check.name} ${idOf(present.tree)}`, startedAt });

  const isWritten = (place: UsedPlace) =>
    written.includes(place) || (!isPart && !place.digest && earlier?.written.includes(place.name));
  const isGenerated = (place: UsedPlace) =>
    earlier?.generated.includes(place.name) ||
    (run.alone && place.kind === "source" && written.includes(place) && !reach.links.includes(place.name));
  const used: Used = {
    version: USED_VERSION,
    ...reach,
    places: Object.fromEntries(places.map(({ name, digest, outline }) => [name, digest ?? outline ?? ""])),
    counts: Object.fromEntries(places.flatMap(({ name, kind, count }) => (kind === "source" ? [] : [[name, count]]))),
    written: places.filter(isWritten).map(({ name }) => name),
    generated: places.filter(isGenerated).map(({ name }) => name),
    programs,
    variables: presentVariables(repo),
  };
  const times = places.flatMap((place) => (written.includes(place) ? [] : place.files.map(([, at]) => at)));
  const changedAt = times.reduce((latest, at) => (at <= startedAt ? Math.max(latest, at) : latest), 0);
  const doubtful = written.filter((place) => !own.includes(place)).map(({ name }) => name);
  const reduced = reducedIn(root, places, run).filter((name) => !used.written.includes(name));
  return { used, changedAt, doubtful: [...doubtful, ...reduced] };
}

/** The places that have fewer files than the run before found, and may have lost them while this one ran. */
function reducedIn(root: string, places: readonly UsedPlace[], { earlier, startedAt }: EndedRun): string[] {
  return Object.entries(earlier?.counts ?? {}).flatMap(([name, count]) => {
    const place = places.find((each) => each.name === name);
    if (!place) return removedAt(resolve(root, name)) > startedAt ? name : [];

    const hasFewer = place.digest !== undefined && place.count < count;
    return hasFewer && place.folders.some(([, at]) => at > startedAt) ? name : [];
  });
}

/** Whether the check itself is taken to have written a place. */
function ownWrites(root: string, check: Check, calls: readonly TracedCall[], { builds }: Reach, run: EndedRun) {
  const { alone, earlier, startedAt } = run;
  const installs = calls.some((call) => call.written.slice(0, 3).some((word) => INSTALLS.test(word)));
  const isDeclared = matcherOf(check.outputs, check.cwd);
  const isNew = (name: string) => !earlier?.places[name] && (statOf(resolve(root, name))?.birthtimeMs ?? 0) > startedAt;

  return ({ name, kind, digest, files }: UsedPlace) => {
    if (alone && earlier?.written.includes(name)) return true;
    if (kind !== "source") return alone && kind === "packages" && installs;

    const isOutput = builds.includes(name) || files.every(([path, at]) => at <= startedAt || isDeclared(path));
    const isAsBefore = digest !== undefined && earlier?.places[name] === digest;
    return isOutput || isAsBefore || isNew(name) || earlier?.generated.includes(name) === true;
  };
}

/** Like a scan's files, the places are looked at once, whichever checks ask. */
const byScan = new WeakMap<Scan, Map<string, readonly UsedPlace[]>>();

/**
 * As they are now. Source counts only where the check's inputs cover it. A part proves nothing, and so is not worth a
 * look at every installed file.
 */
export function placesOf(
  repo: Repo,
  check: Check,
  present: Scan,
  { builds, links, packages, isPart }: Reach & { readonly isPart: boolean },
  until: number,
): UsedPlace[] {
  const { root } = repo.worktree;
  const known = byScan.get(present) ?? new Map<string, readonly UsedPlace[]>();
  byScan.set(present, known);
  const shared = (key: unknown, look: () => readonly UsedPlace[]) => {
    const places = known.get(JSON.stringify(key)) ?? look();
    known.set(JSON.stringify(key), places);
    return places;
  };

  const coverage = coverageOf(check, []);
  const ignored = shared(coverage, () => ignoredPlaces(repo, present, coveredBy(coverage), until));
  const isKept = (path: string) => !/(^|\/)\.git\/$|\.(log|map)$/.test(path) && !isRebuilt(path, false);
  const isLinked = (path: string) => isKept(path) && !/(^|\/)(\.[^/]+|target|logs?|tmp|coverage)\//.test(path);

  const reader = placeReader(repo, until);
  const reached = [
    ...builds.flatMap((name) => reader.read(name, "source", isKept) ?? []),
    ...links.flatMap((name) => reader.read(name, "source", isLinked) ?? []),
  ];
  reader.close();

  const installed = unique([...installedIn(repo, present), ...packages]).flatMap((name) => {
    const outline = outlineOfPackages(root, name);
    return !outline || isPart ? (outline ?? []) : shared(name, () => [withEveryFile(root, outline, until)]);
  });
  return [...new Map([...ignored, ...reached, ...installed].map((place) => [place.name, place])).values()];
}

/** The ignored settings, and the ignored source that `covers` takes. */
export function ignoredPlaces(
  repo: Repo,
  present: Scan,
  covers: (path: string) => boolean,
  until: number,
): UsedPlace[] {
  const isApart = (folder: string) => [isCheckout, isEnvironment].some((is) => is(join(repo.worktree.root, folder)));
  const counts = (path: string) =>
    path.endsWith("/") ? isSource(path) && !isApart(path) : isSettings(path) || (isSource(path) && covers(path));

  const reader = placeReader(repo, until);
  const places = present.files.ignored.flatMap((name) => {
    if (isSettings(name)) return reader.read(name, "settings", () => true) ?? [];

    // Git takes a link to a folder for a file.
    const folder = name.replace(/\/?$/, "/");
    const isWanted = (name !== folder && isSource(name)) || counts(folder);
    return (isWanted && reader.read(name, "source", (path) => counts(path ? folder + path : name))) || [];
  });
  reader.close();
  return places;
}

/** The project's links whose targets its receipts would not see. */
function linksOut({ worktree: { root } }: Repo, check: Check, present: Scan): string[] {
  const covers = coveredBy(coverageOf(check, []));
  return present.links().filter((link) => {
    const target = realPath(join(root, link));
    if (!covers(link) || isWithin(root, target)) return false;
    if (!isWithin(target, root)) return true;

    const path = relative(root, target);
    return !covers(path) || present.files.ignored.some((name) => isWithin(path, name.replace(/\/$/, "")));
  });
}
