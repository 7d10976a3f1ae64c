import type { Variables } from "./calls.ts";
import type { Command } from "./files.ts";
import type { Meaning } from "./meaning.ts";

/** A task, variable or setting as one file gives it. */
export interface RunnerDefinition {
  readonly file: string;
  /** Such as `target "test"`; undefined for a whole file. */
  readonly name?: string;
  readonly text: string;
  readonly meaning: Meaning;
}

export interface RunnerTask {
  /** Its own definitions, and those of the variables and settings that it uses. */
  readonly definitions: readonly RunnerDefinition[];
  /** The other tasks that it runs. */
  readonly needs: readonly string[];
  /** With variables filled in, as far as they are known. */
  readonly commands: readonly Command[];
  /** The variables that its commands get. Undefined unless they, and the commands, are known exactly. */
  readonly env?: Variables;
  /** Whether it asks a question or keeps running. */
  readonly attended?: boolean;
  /** Whether its name alone cannot start it: it is internal, or needs an argument. */
  readonly hidden?: boolean;
}

/** All that a runner finds from one task file. */
export interface TaskBook {
  /** The files that it read or looked for. */
  readonly places: readonly string[];
  readonly definitions: readonly RunnerDefinition[];
  /** What runs when no task is named. */
  readonly first?: string;
  task(name: string): RunnerTask | undefined;
}

export const MAX_INCLUDES = 100;

const MAX_EXPANSIONS = 2000;

/** Environment variables that change a tool's work without being named in its command. */
const STEERING = /^(PATH|CI|NODE_OPTIONS|PYTEST_\w+|GOFLAGS|RUST(DOC)?FLAGS|CARGO_TARGET_\w+_RUNNER|npm_config_\w+)$/;

/** Whether an environment variable matters to commands with this text. */
export function steers(name: string, text: string): boolean {
  return STEERING.test(name) || text.split(/[^\w]+/).includes(name);
}

/** The names that a text mentions, directly or through their own texts. */
export function mentioned(text: string, namesIn: (text: string) => string[], textOf: (name: string) => string) {
  const names = new Set(namesIn(text));
  for (const name of names) for (const inner of namesIn(textOf(name))) names.add(inner);
  return names;
}

/** Replaces references, whose name is a pattern's first group that matched, until none is known. Ends on a cycle. */
export function fill(text: string, reference: RegExp, lookUp: (name: string) => string | undefined): string {
  let budget = MAX_EXPANSIONS;
  const expand = (source: string, open: readonly string[]): string =>
    source.replace(reference, (whole, ...groups: unknown[]) => {
      const name = groups.find((group) => typeof group === "string") ?? "";
      const value = open.includes(name) || open.length > 20 || budget-- <= 0 ? undefined : lookUp(name);
      if (value === undefined) return whole;

      budget -= value.length / 100;
      return expand(value, [...open, name]);
    });
  return expand(text, []);
}
