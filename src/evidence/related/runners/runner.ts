import { posix } from "node:path";
import { isWithin } from "../../../basis/paths.ts";
import type { EvidenceStore } from "../../../store/evidence-store.ts";
import type { ProjectFiles } from "../../../tree/content.ts";
import type { Variables } from "../../project/calls.ts";
import type { TestPick } from "../picks.ts";
import type { ExactCall } from "../suite-launch.ts";

/** What one call of a test runner covers, and how to run some of that. */
export interface RunnerModel {
  readonly runner: "vitest" | "jest" | "node" | "pytest" | "go" | "cargo" | "configured";
  /** Whether a pick's `tests` narrows the run. If not, whole files run. */
  readonly picksTests: boolean;
  /** The call's arguments that a part keeps: no operands, and nothing that only shapes the output. */
  readonly settings: readonly string[];
  /** Whether the whole check would run the tests in this file. Where only the runner can tell, a part leaves it to that. */
  has(path: string): boolean;
  command(picks: readonly TestPick[], request: PartRequest): PartCommand;
  /** Runs these files with a plugin that prints what each test executes, if the runner can have one. */
  readonly tracing?: (files: readonly string[], evidenceStore: EvidenceStore) => PartCommand;
  /** The tests, among those of these files, that a name in the runner's output stands for. */
  picksNamed(name: string, paths: readonly string[]): TestPick[];
  /** The outermost tests of a file, where they can be read from it. */
  testsIn?(path: string): string[];
  /** Whether its output names every file that it runs, and so tells which it did not. */
  readonly namesFiles?: boolean;
  /** Finds, in its group, the name of what did not compile or load, where the runner names no test for that. */
  readonly broken?: RegExp;
  /** The signal on which it cleans up before it ends, if that is not SIGTERM. */
  readonly endWith?: "SIGINT";
  /** A sign that a test failed only because the other test files were not loaded. It is then run again with them. */
  readonly missesOthers?: RegExp;
  /** Whether a file's tests may rely on those before them. A failure there then counts only if the whole file fails too. */
  sharesState?(path: string): boolean;
}

export interface PartRequest {
  readonly failFast: boolean;
  /** Whether to load every test file of the whole call, though only the picks run. */
  readonly loadsAll?: boolean;
  readonly evidenceStore: EvidenceStore;
}

export interface PartCommand {
  /** The launcher, the program and its arguments. */
  readonly argv: readonly string[];
  readonly env?: Variables;
}

/** Undefined if some of this call's tests cannot be run just as it runs them. */
export type ReadCall = (call: ExactCall, files: ProjectFiles) => RunnerModel | undefined;

/** The path of a file of ours that a runner is to load. */
export function keptFile(evidenceStore: EvidenceStore, name: string, text: string): string {
  const place = `plugins/${name}`;
  if (evidenceStore.read(place)?.toString() !== text) evidenceStore.write(place, text);
  return evidenceStore.find(place)?.path ?? place;
}

/** A path as it is written in a folder. It never looks like an option. */
export function pathFrom(cwd: string, path: string): string {
  const relative = posix.relative(`/${cwd}`, `/${path}`);
  return /^\.\.(\/|$)/.test(relative) ? relative : `./${relative}`;
}

export function isBelow(path: string, folder: string): boolean {
  return isWithin(path, folder || ".");
}

/** The file that a runner's words name: from its folder or, failing that, from any, perhaps after a project's label. */
export function fileNamed(words: readonly string[], cwd: string, paths: readonly string[]): string | undefined {
  const exact = words.map((word) => posix.join(cwd, word)).find((path) => paths.includes(path));
  if (exact) return exact;

  const tails = words.flatMap((word) => [word, word.slice(word.indexOf(" ") + 1)]).filter((word) => word.includes("."));
  const fits = (path: string, tail: string) =>
    `/${path}`.endsWith(`/${tail}`) || (tail.startsWith("/") && tail.endsWith(`/${path}`));
  return tails.flatMap((tail) => paths.filter((path) => fits(path, tail)))[0];
}
