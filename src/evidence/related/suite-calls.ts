/** Follows a check, in order, to the calls of test runners that could be made again without the rest of it. */

import type { ProjectFiles } from "../../tree/content.ts";
import type { Lead, ProgramCall } from "../project/calls.ts";
import type { Command } from "../project/files.ts";
import { launched } from "../project/launchers.ts";
import { readScript, type ScriptStart, type ScriptStep } from "../project/script-steps.ts";
import { toolOf } from "../project/tools.ts";
import { follow, traceCalls } from "../project/trace.ts";
import { isBelow } from "./runners/runner.ts";
import { ASKS, effectOf, tidies } from "./suite-effects.ts";
import { type ExactCall, enter, exactCallOf, labelOf, type Surroundings } from "./suite-launch.ts";
import { withheldByTurbo } from "./suite-turbo.ts";

export interface BuildStep {
  readonly call: ExactCall;
  /** Whether the check can pass though it fails. */
  readonly mayFail: boolean;
}

export interface FoundCall extends Pick<Surroundings, "label"> {
  readonly call: ExactCall;
  /** The earlier steps that write what its tests may use. */
  readonly builds: readonly BuildStep[];
}

/** What the steps so far mean for those that follow. */
interface Past {
  readonly builds: readonly BuildStep[];
  /** Whether one of them did something that we can neither leave out nor repeat, such as starting a service. */
  readonly isObscure: boolean;
}

interface Search {
  readonly files: ProjectFiles;
  found: FoundCall[];
  /** How many more calls may be followed, since scripts may call each other in a circle. */
  budget: number;
  isRunner(argv: readonly string[]): boolean;
}

const MAX_CALLS = 2000;
const MAX_DEPTH = 20;

/** For a check in a sandbox, no word is filled in from this process's variables, which that may be there to hide. */
export function runnerCallsOf(
  check: Command,
  files: ProjectFiles,
  isRunner: Search["isRunner"],
  isSandboxed: boolean,
): FoundCall[] {
  const search: Search = { files, isRunner, found: [], budget: MAX_CALLS };
  const options = check.run.includes("\n") ? ["pipefail", "e"] : ["pipefail"];
  const start = { env: {}, args: [], options, hasHiddenVariables: isSandboxed };
  const steps = readScript({ run: check.run, cwd: check.cwd }, start, files);

  let past: Past = { builds: [], isObscure: false };
  for (const step of steps) past = visit(step, { wrapper: [], isSandboxed, depth: 0 }, past, search);
  return search.found;
}

function visit(step: ScriptStep, around: Surroundings, past: Past, search: Search): Past {
  const { files } = search;
  const obscure = { ...past, isObscure: true };
  if (search.budget-- <= 0 || around.depth > MAX_DEPTH) return obscure;

  const inner = launched(step);
  dropTidied(inner, search);
  if (past.isObscure) return past;
  if (step.mayFail && !step.writesFile && ASKS.test(inner.argv[0] ?? "")) return past;

  const call = step.isSure ? exactCallOf(step, inner, around, files) : undefined;
  if (search.isRunner(inner.argv)) {
    if (call && !step.mayFail) search.found.push({ call, builds: past.builds, label: around.label });
    return past;
  }

  const { first, steps, complete } = traceCalls([inner], files);
  if (!complete) return obscure;

  const leadsToRunner = steps.some(({ argv }) => search.isRunner(argv));
  const after = leadsToRunner && call ? visitInside(call, follow(inner, files), step, around, past, search) : undefined;
  if (after) return after;

  const [effect] = first.map((each) => effectOf(each, files));
  if (step.writesFile && !toolOf(inner.argv)) return obscure;
  if (effect === "nothing") return past;
  if (effect !== "files" || !call || leadsToRunner) return obscure;
  return { ...past, builds: [...past.builds, { call, mayFail: step.mayFail }] };
}

/** A part runs no later steps, so it must not run earlier ones that those undo, as with a config that is swapped in. */
function dropTidied(later: ProgramCall, search: Search): void {
  const { files, found } = search;
  const isAffected = ({ call, builds }: FoundCall) => builds.length > 0 && isBelow(call.cwd, later.cwd);
  const steps = found.some(isAffected) ? traceCalls([later], files).steps : [];
  if (steps.some((step) => tidies(step, files)) && !steps.some(({ argv }) => search.isRunner(argv)))
    search.found = found.filter((each) => !isAffected(each));
}

/** Undefined if what a call leads to cannot be followed exactly. */
function visitInside(
  call: ExactCall,
  lead: Lead,
  { mayFail }: ScriptStep,
  around: Surroundings,
  past: Past,
  search: Search,
): Past | undefined {
  const entered = enter(call, lead, around, search.files);
  if (!entered) return undefined;

  const visitNext = (before: Past, next: ScriptStep, label = around.label): Past => {
    const withheld = call.name === "turbo" && next.argv[0] === "npm" ? withheldByTurbo(call, next, search.files) : {};
    if (!withheld) return { ...before, isObscure: true };

    const step = { ...next, env: { ...next.env, ...withheld }, mayFail: next.mayFail || mayFail };
    return visit(step, { ...entered.around, label }, before, search);
  };
  // With `dependsOn: ["^test"]`, turbo's task needs only itself in other packages.
  const isItself = ({ argv }: ScriptStep) => lead.members && argv[0] === "turbo" && call.args.includes(argv[2] ?? "");
  const steps = stepsOf(lead, entered.start, search.files).filter((next) => !isItself(next));

  // What one package of a workspace does before its tests is not for another's.
  const isOwn = ({ argv, cwd }: ScriptStep) => argv[0] === "npm" && lead.members?.includes(cwd);
  const shared = steps.filter((next) => !isOwn(next)).reduce((before, next) => visitNext(before, next), past);
  const ends = steps.filter(isOwn).map((next) => visitNext(shared, next, labelOf(call, lead, next.cwd, search.files)));
  return ends.every((end) => end === shared) ? shared : { ...shared, isObscure: true };
}

/** A lead's calls, each text among them read again with the variables that it will have. */
function stepsOf({ next = [] }: Lead, start: ScriptStart, files: ProjectFiles): ScriptStep[] {
  const stepsFor = ({ argv, cwd, source }: ProgramCall, index: number): ScriptStep[] => {
    if (!source) return [{ argv, cwd, env: start.env, isSure: true, mayFail: false }];
    return next[index - 1]?.source === source ? [] : readScript(source, start, files);
  };
  return next.flatMap(stepsFor);
}
