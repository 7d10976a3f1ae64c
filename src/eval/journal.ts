/** An episode has one line when its agent ends, and a second with its verdict. It is only ever added to. */
import { appendFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { orUndefined } from "../text/errors.ts";
import { readText } from "../workspace/files.ts";
import { ARMS } from "./arms.ts";

const FILE = "episodes.jsonl";

const measured = z.number().nullable();

const episode = z.object({
  version: z.literal(1),
  task: z.string(),
  arm: z.enum(ARMS),
  repeat: z.number(),
  /** A digest of the task and the agent as they were. The episode counts for as long as they are so. */
  basis: z.string(),
  at: z.string(),
  /** How the agent ended. */
  ending: z.string(),
  /** Why it is no result, and is played again. Its cost still counts against the cap. */
  void: z.string().nullable(),
  /** One is `missing` if it did not find a command, which the agent may or may not have been asked to make. */
  checks: z.array(
    z.object({ name: z.string(), weight: z.number(), passed: z.boolean(), missing: z.boolean().optional() }),
  ),
  /** Whether one of its calls named what was hidden from it. It then passes nothing. */
  peeked: z.boolean(),
  time: z.number(),
  turns: measured,
  tokens: measured,
  cached: measured,
  output: measured,
  /** As the agent named it. */
  cost: measured,
  calls: z.number(),
  /** How often holdstrue spoke. */
  said: z.object({ notice: z.number(), reuse: z.number(), nudge: z.number(), hold: z.number() }),
  meltdown: measured,
});

export type Episode = z.infer<typeof episode>;

/** Makes a folder one of results. Throws if it has files of anyone else's, which ours might replace. */
export function claimFolder(results: string): void {
  mkdirSync(results, { recursive: true });
  const names = readdirSync(results);
  if (names.length > 0 && !names.includes(FILE))
    throw new Error(`${results} has files that \`eval\` did not write. Give --out a folder of its own.`);
  appendFileSync(join(results, FILE), "");
}

/** Of each episode, its latest line. */
export function latestOf(lines: readonly Episode[]): Episode[] {
  return [
    ...new Map(lines.map((line) => [JSON.stringify([line.task, line.arm, line.repeat, line.at]), line])).values(),
  ];
}

export function readJournal(results: string): Episode[] {
  const path = join(results, FILE);
  return (readText(path) ?? "").split("\n").flatMap((line, index) => {
    // A line that a crash has cut short is no JSON, and its episode is played again.
    const value: unknown = orUndefined(() => JSON.parse(line));
    if (value === undefined) return [];

    const parsed = episode.safeParse(value);
    if (parsed.success) return parsed.data;

    const isNewer = parsed.error.issues.some((issue) => issue.path[0] === "version");
    throw new Error(
      `${path}:${index + 1}: ${isNewer ? "a newer holdstrue wrote this. Upgrade holdstrue." : "this is no episode. Remove the line."}`,
    );
  });
}

export function addToJournal(results: string, played: Episode): void {
  const path = join(results, FILE);
  const isCut = /[^\n]$/.test(readText(path)?.slice(-1) ?? "");
  appendFileSync(path, `${isCut ? "\n" : ""}${JSON.stringify(played)}\n`, { flush: true });
}
