/** What an earlier step of a check leaves for its tests. */
import { isTestRun } from "../../shell/test-runners.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { stepBuilds } from "../project/builds.ts";
import { ships } from "../project/hazards.ts";
import { reachable } from "../project/steps.ts";
import { toolOf } from "../project/tools.ts";
import type { TracedCall } from "../project/trace.ts";
import { named } from "./runners/arguments.ts";

/** A part goes without the first kind of step, runs the second before it, and cannot follow the third. */
type StepEffect = "nothing" | "files" | "unknown";

const HARMLESS = named(`echo printf true : pwd ls cat head tail wc sort sleep date clear which type set export cd`);
/** Where their failure ends the check, they may be what keeps its tests from the wrong database. */
export const ASKS = named("test \\[ grep false");
const TIDIES = /^(rm|rimraf|mv|cp|sed|git (checkout|restore|reset|stash|clean))( |$)/;
/** These only read, or clear reports and caches, which tests do not rest on. */
const LEAVES_NOTHING = [
  /^(command -v|git (diff|status|rev-parse|ls-files)|go (version|env|list|mod (download|verify)))( |$)/,
  /^coverage (erase|report|combine|xml|html)( |$)/,
  /^(rm|rimraf|mkdir|tee)( -\S+)*( \S*(cover|cache|\.log|\.pyc)\S*)+$/,
  /^go clean( -(test|fuzz)?cache)+( \.\S*)?$/,
  /^find \S+( -type \w)? -name (\*\.py(c|\[co\])|__pycache__) (-delete|-exec rm -\w+ \{\} [+;])$/,
  /^\S+ (--version|-V)$/,
];
const CHECKS_BY_NAME = /^(test[:_-])?(lint|check|vet|type-?check|types)([:_.-](?!db|env|deps|services)|$)/;
const MAKES_FILES = /^(mkdir|touch|cp|ln)$/;
const SERVES = /^(docker|podman|docker-compose|sudo|systemctl|service|pg_ctl|nohup)$/;

/**
 * `known` holds the steps met so far, since one may be reached in many ways. One that is reached from itself, as turbo's
 * `build` is by `^build`, does no more for that.
 */
export function effectOf(step: TracedCall, files: ProjectFiles, known = new Map<TracedCall, StepEffect>()): StepEffect {
  if (!known.has(step)) known.set(step, "nothing").set(step, judge(step, files, known));
  return known.get(step) ?? "unknown";
}

/** Whether a step may put back what an earlier one has changed. */
export function tidies(step: TracedCall, files: ProjectFiles): boolean {
  return TIDIES.test(step.argv.join(" ")) && effectOf(step, files) !== "nothing";
}

function judge(step: TracedCall, files: ProjectFiles, known: Map<TracedCall, StepEffect>): StepEffect {
  const { argv, next, task = "" } = step;
  const [program = ""] = argv;
  if (ships(step) || SERVES.test(program)) return "unknown";

  if (next.length === 0) {
    if (HARMLESS.test(program) || LEAVES_NOTHING.some((pattern) => pattern.test(argv.join(" ")))) return "nothing";
    if (stepBuilds(step, files) || MAKES_FILES.test(program)) return "files";
    return toolOf(argv) || isTestRun(argv) || CHECKS_BY_NAME.test(task) ? "nothing" : "unknown";
  }

  const effects = next.map((each) => effectOf(each, files, known));
  const unknown = next.filter((_, index) => effects[index] === "unknown");
  if (unknown.length === 0) return effects.includes("files") ? "files" : "nothing";
  if (reachable(unknown).some((each) => ships(each) || SERVES.test(each.argv[0] ?? ""))) return "unknown";

  // A task's name tells what the programs that we do not know are for.
  if (stepBuilds({ ...step, next: unknown.map((each) => ({ ...each, next: [] })) }, files)) return "files";
  if (CHECKS_BY_NAME.test(task)) return effects.includes("files") ? "files" : "nothing";
  return "unknown";
}
