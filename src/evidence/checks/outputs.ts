import type { Difference } from "../../basis/tree.ts";
import type { Check } from "../../config/config.ts";
import { matcherOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { isCache, isCode, isInToolFolder, isReport, isToolsByName, originOf, type WriteOrigin } from "./own-files.ts";
import type { Receipt } from "./receipt.ts";

/** The files that checks have written and git does not ignore. */
interface Outputs {
  readonly version: 1;
  readonly files: readonly Output[];
}

/** `check` is null for a cache or report, on which no other check is taken to rest. `made`: a check created it. */
type Output = readonly [path: string, hash: string, check: string | null, made?: boolean];

const FILE = "outputs.json";
const MAX_OUTPUTS = 50_000;

/** What a run did to the files, sorted. */
export interface RunWrites {
  /** Changed, but not known to be the check's own: the run proves nothing. */
  readonly disturbed: readonly string[];
  /** Those of `disturbed` that are its own if the next run writes them too. */
  readonly suspected: readonly string[];
  /** Written again with the same content, as in the run before. */
  readonly rewritten: readonly string[];
  /** Those of `suspected` that were not there before. */
  readonly created?: readonly string[];
}

export interface Moves {
  readonly changed: readonly Difference[];
  /** Written, whether or not the content changed. */
  readonly touched: readonly string[];
  /** Whether nothing ran with the check that could have written files. */
  readonly alone: boolean;
  /** A person is at work beside such a run, and may save a file during any number of them. */
  readonly inBackground: boolean;
}

/** Tells a check's own files from edits that were made while it ran, and remembers its own. */
export function sortMoves(
  repo: Repo,
  check: Check,
  present: Scan,
  moves: Moves,
  previous: Receipt | undefined,
): RunWrites {
  const known = readOutputs(repo);
  const isDeclared = matcherOf(check.outputs, check.cwd);
  const isDisposable = disposable(repo, present);
  const lastTime = new Set(moves.alone && previous ? [...previous.disturbed, ...previous.rewritten] : []);
  const changed = new Set(moves.changed.map(([path]) => path));

  function sort(path: string): WriteOrigin | "rewritten" {
    const owner = known.get(path)?.[2];
    if (isDeclared(path)) return isReport(path) ? "report" : "product";
    if (owner === null || owner === check.name) return owner === null ? "report" : "product";
    if (!moves.alone) return "edit";

    const again = lastTime.has(path) && !moves.inBackground && previous?.by.kind !== "background";
    const origin = originOf({ path, again, tracked: present.trackingOf(path) === "tracked" });
    const isOwn = origin === "report" || origin === "product";
    if (isOwn && (!moves.inBackground || isToolsByName(path))) return origin;
    if (lastTime.has(path) && !changed.has(path)) return "rewritten";
    return isOwn ? "perhaps" : origin;
  }

  const paths = [...new Set([...changed, ...moves.touched])].filter((path) => !isDisposable(path));
  const origins = new Map(paths.map((path) => [path, sort(path)]));
  const those = (...kinds: string[]) => paths.filter((path) => kinds.includes(origins.get(path) ?? ""));

  const own = those("report", "product");
  const created = new Set(moves.changed.flatMap(([path, before]) => (before === "" ? path : [])));
  for (const path of own) {
    const made = created.has(path) || known.get(path)?.[3] === true || previous?.created?.includes(path) === true;
    known.set(path, [path, present.hashOf(path), origins.get(path) === "report" ? null : check.name, made]);
  }
  const outputs: Outputs = { version: 1, files: [...known.values()].slice(-MAX_OUTPUTS) };
  if (own.length > 0) repo.evidenceStore.writeRecord(FILE, outputs);
  return {
    disturbed: those("perhaps", "edit"),
    suspected: those("perhaps"),
    rewritten: those("rewritten"),
    created: those("perhaps").filter((path) => created.has(path)),
  };
}

/** Whether a difference is only a check's own file, which is gone or is as a run left it. */
export function byproducts(repo: Repo, present: Scan): (check: Check, difference: Difference) => boolean {
  const known = readOutputs(repo);
  const isDisposable = disposable(repo, present);
  return ({ name }, [path, , hash]) => {
    const [, left, owner] = known.get(path) ?? [];
    return ((owner === null || owner === name) && (hash === "" || hash === left)) || isDisposable(path);
  };
}

/**
 * Whether a change since a commit is only what a check leaves behind. Its declared `outputs` are part of the work, and
 * so is a file that it only rewrote, as a formatter does.
 */
export function leftovers(repo: Repo, present: Scan): (difference: Difference) => boolean {
  const known = readOutputs(repo);
  const isDisposable = disposable(repo, present);
  const declared = repo.config.checks.map(({ outputs, cwd }) => matcherOf(outputs, cwd));
  return ([path, before, hash]) => {
    const [, left, owner, made] = known.get(path) ?? [];
    const isBuilt = hash === left && !declared.some((matches) => matches(path));
    const isOwn = isInToolFolder(path) ? owner === null : made === true && (owner === null || isBuilt);
    return hash !== "" && ((before === "" && isOwn) || isDisposable(path));
  };
}

/** Whether checks wrote all of these files. */
export function areOutputs(repo: Repo, paths: readonly string[]): boolean {
  const known = readOutputs(repo);
  return paths.length > 0 && paths.every((path) => known.has(path));
}

/** The files that checks are taken to have written. */
export function outputPaths(repo: Repo): Set<string> {
  return new Set(readOutputs(repo).keys());
}

export function disposable({ config }: Repo, present: Scan): (path: string) => boolean {
  const reports = config.checks.flatMap(({ report, cwd, doubt }) => (report && !doubt ? matcherOf([report], cwd) : []));
  return (path) =>
    (isCache(path) && (!isCode(path) || present.trackingOf(path) !== "tracked")) ||
    (!isCode(path) && reports.some((matches) => matches(path)));
}

function readOutputs({ evidenceStore }: Repo): Map<string, Output> {
  return new Map(evidenceStore.readRecord<Outputs>(FILE, 1)?.files.map((output) => [output[0], output]));
}
