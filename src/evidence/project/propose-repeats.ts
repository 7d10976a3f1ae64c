/** Leaves out a check whose work another does. The wider one stays, since that is what an agent runs by habit. */
import type { ProjectFiles } from "../../tree/content.ts";
import { builds, stepBuilds } from "./builds.ts";
import type { Candidate, CheckKind } from "./candidates.ts";
import { covers } from "./coverage.ts";
import { matchesAny } from "./hazards.ts";
import { reachable, scriptsOf, works } from "./steps.ts";
import { type TracedCall, trace } from "./trace.ts";

export interface TimedCandidate extends Candidate {
  readonly kind: CheckKind;
  readonly when?: "push";
}

/** What lets a script pass although a command in it has failed, or has not run. */
const MAY_MASK = /[|;]|(?<![&>])&(?!&)|\b(if|case)\b|^\s*@?-\s*\w|ignore_error|\.IGNORE|set \+e/m;

/** A command that only compiles, and one that compiles the same on its way. */
const COMPILED_BY: [RegExp, RegExp][] = [
  [
    /^go build -o \/dev\/null \.\/\.\.\.$/,
    /^(go (vet|test)|golangci-lint run) (.* )?\.\/\.\.\.( |$)|^golangci-lint run( -\S+)*$/,
  ],
  [/^cargo check$/, /^cargo (clippy|test)(?!.* (-p|--package|--lib|--doc|--test|--manifest-path)\b)/],
  [/^cargo check --workspace$/, /^cargo (clippy|test) (.* )?--(workspace|all)( |$)/],
];

/** Of two checks that do the same, the later stays. */
export function withoutRepeats<Check extends TimedCandidate>(checks: readonly Check[], files: ProjectFiles): Check[] {
  const proving = new Map(checks.map((check) => [check, provingSteps(check, files)]));
  const building = new Set(checks.filter((check) => builds(check, files)));
  const kept = new Set(checks);

  // A check that builds cannot go on after a stop, so it does not stand in for one that can.
  const standsIn = (other: Check, check: Check) => {
    if (check.when === "push") return true;
    if (other.when === "push" || (building.has(other) && !building.has(check))) return false;
    return check.kind !== "test" || other.kind === "test";
  };

  for (const check of checks) {
    const others = [...kept].filter((other) => other !== check && standsIn(other, check));
    const done = others.flatMap((other) => proving.get(other) ?? []);
    const wanted = trace(check, files).steps.filter(works);
    if (wanted.length > 0 && wanted.every((step) => done.some((each) => does(each, step, files)))) kept.delete(check);
  }
  return [...kept];
}

/** The steps whose failure is sure to fail the check. A shell script goes on after a failure unless it is told not to. */
export function provingSteps(check: Candidate, files: ProjectFiles): TracedCall[] {
  const isSure = (step: TracedCall) =>
    scriptsOf(step, files).every(
      (text) => !MAY_MASK.test(text) && (!step.parts?.some(({ name }) => !name) || /set -\w*e/.test(text)),
    );
  return reachable(trace(check, files).first, isSure);
}

function does(done: TracedCall, wanted: TracedCall, files: ProjectFiles): boolean {
  if (stepBuilds(wanted, files) && !stepBuilds(done, files)) return false;

  const compiles = COMPILED_BY.some(([only, by]) => matchesAny([only], wanted) && matchesAny([by], done));
  return covers(done, wanted) || (compiles && done.cwd === wanted.cwd);
}
