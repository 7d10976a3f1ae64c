/** Follows a check, in order, to the calls of test runners that could be made again without the rest of it. */

import { isTestRun } from "../../shell/test-runners.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { stepBuilds } from "../project/builds.ts";
import type { Lead, ProgramCall } from "../project/calls.ts";
import type { Command } from "../project/files.ts";
import { ships } from "../project/hazards.ts";
import { launched } from "../project/launchers.ts";
import { readScript, type ScriptStep } from "../project/script-steps.ts";
import { toolOf } from "../project/tools.ts";
import { follow, type TracedCall, traceCalls } from "../project/trace.ts";
import { type ExactCall, enter, exactCallOf, type Surroundings } from "./suite-launch.ts";

export interface FoundCall {
  readonly call: ExactCall;
  /** The earlier steps that write what its tests may use. */
  readonly builds: readonly ExactCall[];
}

/** What the steps so far mean for those that follow. */
interface Past {
  readonly builds: readonly ExactCall[];
  /** Whether one of them did something that we can neither leave out nor repeat, such as starting a service. */
  readonly isObscure: boolean;
}

interface Search {
  readonly files: ProjectFiles;
  readonly found: FoundCall[];
  /** How many more calls may be followed, since scripts may call each other in a circle. */
  budget: number;
  isRunner(argv: readonly string[]): boolean;
}

const MAX_CALLS = 2000;
const MAX_DEPTH = 20;

/** What no test can depend on, besides the programs that verify something. */
const LEAVES_NOTHING =
  /^((echo|printf|true|false|:|test|\[|exit|pwd|ls|cat|grep|head|tail|wc|tee|sleep|date|clear|which|type|trap|command -v|git (diff|status|rev-parse|ls-files)|go (version|env|list|mod (download|verify))|coverage (erase|report|combine|xml|html)|(rm|rimraf) (-\S+ )*\S*(coverage|cache)\S*)( |$))|^\S+ (--version|-V)$/;
const MAKES_FILES = /^(mkdir|touch|cp|ln)$/;

export function runnerCallsOf(check: Command, files: ProjectFiles, isRunner: Search["isRunner"]): FoundCall[] {
  const search: Search = { files, isRunner, found: [], budget: MAX_CALLS };
  const options = check.run.includes("\n") ? ["pipefail", "e"] : ["pipefail"];
  const steps = readScript({ run: check.run, cwd: check.cwd }, { env: {}, args: [], options }, files);

  let past: Past = { builds: [], isObscure: false };
  for (const step of steps) past = visit(step, { wrapper: [], packageEnv: {}, depth: 0 }, past, search);
  return search.found;
}

function visit(step: ScriptStep, around: Surroundings, past: Past, search: Search): Past {
  const { files } = search;
  const obscure = { ...past, isObscure: true };
  if (past.isObscure || search.budget-- <= 0 || around.depth > MAX_DEPTH) return obscure;

  const inner = launched(step);
  const call = step.isSure ? exactCallOf(step, inner, around, files) : undefined;
  if (search.isRunner(inner.argv)) {
    if (call && !step.mayFail) search.found.push({ call, builds: past.builds });
    return past;
  }

  const { first, steps, complete } = traceCalls([inner], files);
  if (!complete) return obscure;

  const lead = follow(inner, files);
  const leadsToRunner = steps.some(({ argv }) => search.isRunner(argv));
  const entered = leadsToRunner && call && enter(call, lead, around, files);
  if (entered) {
    const visitNext = (before: Past, next: ScriptStep) =>
      visit({ ...next, mayFail: next.mayFail || step.mayFail }, entered.around, before, search);
    const nextSteps = stepsOf(lead, entered.start, files);
    // What one package of a workspace does before its tests is not for another's.
    const isOwn = (next: ScriptStep) => next.argv[0] === "npm" && lead.members?.includes(next.cwd);
    const shared = nextSteps.filter((next) => !isOwn(next)).reduce(visitNext, past);
    const ends = nextSteps.filter(isOwn).map((next) => visitNext(shared, next));
    return ends.some((end) => end !== shared) ? obscure : shared;
  }

  if (first.some((each) => stepBuilds(each, files)) || MAKES_FILES.test(inner.argv[0] ?? "")) {
    const isRepeatable = call && !step.mayFail && !leadsToRunner && !steps.some((each) => ships(each) || serves(each));
    return isRepeatable ? { ...past, builds: [...past.builds, call] } : obscure;
  }
  return steps.every(leavesNothing) ? past : obscure;
}

function serves({ argv }: TracedCall): boolean {
  return /^(docker|podman|docker-compose|sudo|systemctl|service|pg_ctl|nohup)$/.test(argv[0] ?? "");
}

function leavesNothing({ argv, next }: TracedCall): boolean {
  if (next.length > 0 || toolOf(argv) || LEAVES_NOTHING.test(argv.join(" "))) return true;
  return /^(set|export|cd)$/.test(argv[0] ?? "") || isTestRun(argv);
}

/** A lead's calls, each text among them read again with the variables that it will have. */
function stepsOf({ next = [] }: Lead, start: Parameters<typeof readScript>[1], files: ProjectFiles): ScriptStep[] {
  const stepsFor = ({ argv, cwd, source }: ProgramCall, index: number): ScriptStep[] => {
    if (!source) return [{ argv, cwd, env: start.env, isSure: true, mayFail: false }];
    return next[index - 1]?.source === source ? [] : readScript(source, start, files);
  };
  return next.flatMap(stepsFor);
}
