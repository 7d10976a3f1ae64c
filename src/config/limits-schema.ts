import * as z from "zod";
import { parseDuration } from "./duration.ts";
import type { Limits } from "./limits.ts";
import { count, duration, must } from "./rules.ts";

const DOLLARS = "a number of dollars, such as 20";
const time = (example: string, description: string) =>
  duration(`a time such as "${example}"`).optional().describe(description);

export const limitsSchema = z.strictObject(
  {
    attempts: count("a whole number above 0, as a loop with no bound might never end")
      .optional()
      .describe("How often one stage may be tried. By default 5."),
    timeout: time("1h", "When to end one attempt. By default 1h."),
    time: time("4h", "The most time that a task's agents and checks may take."),
    cost: z.number(must(DOLLARS)).positive(must(DOLLARS)).optional().describe("The most dollars that a task may take."),
    tokens: count("a number of tokens").optional().describe("The most tokens that a task may take."),
    lifespan: time("72h", "For how long a task may lie idle before all is verified again. By default 72h."),
    milestones: count("a whole number above 0").optional().describe("The most live milestones. By default 20."),
    backoff: time("2s", "The first wait for an environment that is down. By default 2s."),
  },
  must('keys with values, such as "attempts: 3"'),
);

export type WrittenLimits = z.infer<typeof limitsSchema>;

/** A word in lower case, as the type that a limit wants. Undefined for a key that is no limit. */
export function readLimit(key: string, word: string): string | number | undefined {
  if (/^(timeout|time|lifespan|backoff)$/.test(key)) return word;
  if (!Object.hasOwn(limitsSchema.shape, key)) return undefined;

  const digits = word.replace(/^\$|[,_](?=\d{3}\b)/g, "");
  return digits === "" || Number.isNaN(Number(digits)) ? word : Number(digits);
}

/** Only those that are written. */
export function limitsIn({
  attempts,
  timeout,
  time,
  cost,
  tokens,
  lifespan,
  milestones,
  backoff,
}: WrittenLimits = {}): Partial<Limits> {
  const all = {
    attempts,
    timeout: parseDuration(timeout ?? ""),
    time: parseDuration(time ?? "", Number.MAX_SAFE_INTEGER),
    cost,
    tokens,
    lifespan: parseDuration(lifespan ?? "", Number.MAX_SAFE_INTEGER),
    milestones,
    backoff: parseDuration(backoff ?? ""),
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}
