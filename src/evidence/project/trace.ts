import type { ProjectFiles } from "../../tree/content.ts";
import { callsOf, type Lead, type ProgramCall } from "./calls.ts";
import { type Command, locate, snapshot } from "./files.ts";
import { launched } from "./launchers.ts";
import { followManager } from "./package-managers.ts";
import { followScriptFile } from "./script-files.ts";
import { followScriptRunner } from "./script-runners.ts";
import { followTaskRunner } from "./task-runners.ts";
import { followCoverage } from "./tool-configs.ts";

/** A call that a command leads to. Steps may lead to each other in a circle. */
export interface TracedCall extends ProgramCall, Omit<Lead, "next"> {
  /** Its words with the launchers, as they were first met. */
  readonly written: readonly string[];
  readonly next: TracedCall[];
}

export interface CallTrace {
  readonly first: readonly TracedCall[];
  /** Each distinct call once, nearest first. */
  readonly steps: readonly TracedCall[];
  /** False if it was cut off at a bound. */
  readonly complete: boolean;
}

const FOLLOWERS = [followManager, followScriptRunner, followTaskRunner, followCoverage, followScriptFile];
const MAX_STEPS = 5000;
const MAX_DEPTH = 40;
const MAX_CALL_LENGTH = 20_000;

export function trace({ run, cwd }: Command, files: ProjectFiles): CallTrace {
  return traceCalls(callsOf({ run, cwd: locate("", cwd) ?? cwd }), files);
}

/** The words of each call that a command comes down to. */
export function endsOf(command: Command, files: ProjectFiles): (readonly string[])[] {
  return trace(command, snapshot(files)).steps.flatMap(({ argv, next }) => (next.length === 0 ? [argv] : []));
}

/** Follows calls through the project's tasks and scripts, down to the programs that do the work. */
export function traceCalls(calls: readonly ProgramCall[], files: ProjectFiles): CallTrace {
  const steps = new Map<string, TracedCall>();
  const first: TracedCall[] = [];
  const queue = [{ calls, into: first, depth: 0 }];
  let complete = true;

  for (const { calls, into, depth } of queue) {
    for (const written of calls) {
      const call = launched(written);
      const key = [call.cwd, ...call.argv].join("\0");
      const known = steps.get(key);
      if (known) {
        into.push(known);
      } else if (steps.size >= MAX_STEPS || depth > MAX_DEPTH || key.length > MAX_CALL_LENGTH) {
        complete = false;
      } else {
        const lead = follow(call, files);
        const step: TracedCall = { ...lead, argv: call.argv, cwd: call.cwd, written: written.argv, next: [] };
        steps.set(key, step);
        into.push(step);
        queue.push({ calls: lead.next ?? [], into: step.next, depth: depth + 1 });
      }
    }
  }
  return { first, steps: [...steps.values()], complete };
}

/** What one call leads to, once `launched` has taken its launchers off. */
export function follow(call: ProgramCall, files: ProjectFiles): Lead {
  for (const follower of FOLLOWERS) {
    const lead = follower(call, files);
    if (lead) return lead;
  }
  return {};
}
