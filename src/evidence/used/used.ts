/** What a run used besides the files that git lists. It is noted when the run ends. */
import { join, relative } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { isCheckout, isEnvironment } from "../../tree/folders.ts";
import { idOf } from "../../tree/listings.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { isRebuilt } from "../../tree/snapshots/rebuilt.ts";
import { realPath } from "../../workspace/files.ts";
import { snapshot, unique } from "../project/files.ts";
import { trace } from "../project/trace.ts";
import { isSettings, isSource, usedBuilds } from "./ignored.ts";
import { installedIn, linkedPackages, packagesAt } from "./packages.ts";
import { placeReader, type UsedPlace } from "./places.ts";
import { programsOf, pythonPackages, type UsedProgram } from "./programs.ts";
import { presentVariables, type UsedVariables } from "./variables.ts";

/** The places that a check's own command, links and tests lead to. The others are found among the ignored files. */
export interface Reach {
  readonly builds: readonly string[];
  readonly links: readonly string[];
  readonly packages: readonly string[];
}

export interface Used extends Reach {
  readonly version: 1;
  /** By name, the digest of each place. */
  readonly places: Readonly<Record<string, string>>;
  /** Those that were written while it ran. */
  readonly written: readonly string[];
  readonly programs: readonly UsedProgram[];
  readonly variables: UsedVariables;
}

/** By name, how a run last left each place that it wrote. `varies`: two runs on the same files left it otherwise. */
interface Left {
  readonly version: 1;
  readonly places: Record<string, { readonly digest: string; readonly by: string; readonly varies?: boolean }>;
}

export interface EndedRun {
  readonly startedAt: number;
  readonly isPart: boolean;
  /** Whether nothing is known to have run beside it. */
  readonly alone: boolean;
  /** Of the run before. */
  readonly earlier: Used | undefined;
}

const LEFT_FILE = "left.json";

const MAX_LEFT = 5000;
const MAX_LINKS = 500;
const INSTALLS = /^(uv|pdm|hatch|pixi|rye|pip3?|install|ci|i|sync)$/;

/** `doubtful` are the settings and packages that changed while it ran, unless the check is known to write them. */
export function noteUsed(repo: Repo, check: Check, present: Scan, run: EndedRun) {
  const { root } = repo.worktree;
  const calls = trace(check, snapshot(filesOnDisk(root))).steps;
  const programs = programsOf(repo, calls);
  const packages = pythonPackages(repo, calls, programs);
  const linked = [...installedIn(repo, present), ...packages].flatMap((name) => linkedPackages(root, name));
  const reach: Reach = {
    builds: run.isPart ? [] : usedBuilds(repo, present, check, calls),
    links: unique([...linksOut(repo, check, present), ...linked]).slice(0, MAX_LINKS),
    packages,
  };

  const places = placesOf(repo, check, present, reach);
  const written = places.filter(({ files }) => files.some(([, at]) => at > run.startedAt && at <= Date.now() + 1));
  const installs = calls.some((call) => call.written.slice(0, 3).some((word) => INSTALLS.test(word)));
  const isOwn = ({ name, kind }: UsedPlace) =>
    kind === "source" || (run.alone && ((kind === "packages" && installs) || run.earlier?.written.includes(name)));
  noteLeft(repo, written.filter(isOwn), `${check.name} ${idOf(present.tree)}`);

  const used: Used = {
    version: 1,
    ...reach,
    places: Object.fromEntries(places.map(({ name, digest }) => [name, digest])),
    written: written.map(({ name }) => name),
    programs,
    variables: presentVariables(),
  };
  const times = places.flatMap((place) => (written.includes(place) ? [] : place.files.map(([, at]) => at)));
  const changedAt = times.reduce((latest, at) => (at <= run.startedAt ? Math.max(latest, at) : latest), 0);
  return { used, changedAt, doubtful: written.filter((place) => !isOwn(place)).map(({ name }) => name) };
}

/** As they are now. Source counts only where the check's inputs cover it. */
export function placesOf(repo: Repo, check: Check, present: Scan, { builds, links, packages }: Reach): UsedPlace[] {
  const ignored = ignoredPlaces(repo, present, coveredBy(coverageOf(check, [])));
  const isKept = (path: string) => !/(^|\/)\.git\/$|\.(log|map)$/.test(path) && !isRebuilt(path, false);
  const isLinked = (path: string) => isKept(path) && !/(^|\/)(\.[^/]+|target|logs?|tmp|coverage)\//.test(path);

  const reader = placeReader(repo);
  const reached = [
    ...builds.map((name) => reader.read(name, "source", isKept)),
    ...links.map((name) => reader.read(name, "source", isLinked)),
    ...unique([...installedIn(repo, present), ...packages]).map((name) => packagesAt(repo.worktree.root, name)),
  ];
  reader.close();
  return [...ignored, ...reached.filter((place) => place !== undefined)];
}

/** The ignored settings, and the ignored source that `covers` takes. */
export function ignoredPlaces(repo: Repo, present: Scan, covers: (path: string) => boolean): UsedPlace[] {
  const isApart = (folder: string) => [isCheckout, isEnvironment].some((is) => is(join(repo.worktree.root, folder)));
  const counts = (path: string) =>
    path.endsWith("/") ? isSource(path) && !isApart(path) : isSettings(path) || (isSource(path) && covers(path));

  const reader = placeReader(repo);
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

export function leftByRuns({ evidenceStore }: Repo): Map<string, Left["places"][string]> {
  return new Map(Object.entries(evidenceStore.readRecord<Left>(LEFT_FILE, 1)?.places ?? {}));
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

function noteLeft(repo: Repo, written: readonly UsedPlace[], by: string): void {
  if (written.length === 0) return;

  const places = leftByRuns(repo);
  for (const { name, digest } of written) {
    const before = places.get(name);
    places.delete(name);
    places.set(name, { digest, by, varies: before?.varies || (before?.by === by && before.digest !== digest) });
  }
  const left: Left = { version: 1, places: Object.fromEntries([...places].slice(-MAX_LEFT)) };
  repo.evidenceStore.writeRecord(LEFT_FILE, left);
}
