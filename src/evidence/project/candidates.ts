import type { ProjectFiles } from "../../tree/content.ts";
import type { Command } from "./files.ts";
import { isHazard, watchesOutsideCi } from "./hazards.ts";
import { fetches } from "./propose-fetches.ts";
import { works } from "./steps.ts";
import { trace } from "./trace.ts";

export const KINDS = ["lint", "types", "build", "test"] as const;
export type CheckKind = (typeof KINDS)[number];

/** A command that could become a check. */
export interface Candidate extends Command {
  readonly also?: readonly string[];
}

/** What projects call each kind of task, best first. */
export const TASK_NAMES: Record<CheckKind, readonly string[]> = {
  lint: "lint lint:check lint-check check:lint lint:ci".split(" "),
  types: "typecheck type-check types check-types check:types types:check test:types tsc mypy pyright".split(" "),
  build: ["build"],
  test: "test tests test:run test:ci test:unit test-unit unit-test".split(" "),
};

/** The candidate in a form that is safe to run unattended, if it has one, does some work and fetches nothing. */
export function vetted(candidate: Candidate, files: ProjectFiles): Candidate | undefined {
  const { steps, complete } = trace(candidate, files);
  if (!complete || !steps.some(works) || steps.some((step) => isHazard(step, files))) return undefined;
  if (steps.some((step) => fetches(step, files))) return undefined;
  if (!steps.some(watchesOutsideCi)) return candidate;

  return { ...candidate, run: `CI=true ${candidate.run}`, also: [candidate.run, ...(candidate.also ?? [])] };
}

export function firstVetted(candidates: readonly Candidate[], files: ProjectFiles): Candidate[] {
  for (const candidate of candidates) {
    const safe = vetted(candidate, files);
    if (safe) return [safe];
  }
  return [];
}
