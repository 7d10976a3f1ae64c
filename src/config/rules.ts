/** The parts that our files' schemas are made of. */
import * as z from "zod";
import { DURATION, parseDuration } from "./duration.ts";

/** Each error follows the name of its key. */
export const must = (rule: string) => ({ error: `must be ${rule}` });

export const text = (rule: string) => z.string(must(rule)).regex(/\S/, must(rule));
export const texts = (rule: string) => z.union([text(rule), z.array(text(rule))], must(`${rule}, or a list of them`));
export const count = (rule: string) => z.int(must(rule)).positive(must(rule));

export function duration(rule: string) {
  const written = z.union([z.number(), z.string().regex(DURATION, must(rule))], must(rule));
  return written.refine((value) => (parseDuration(value) ?? 0) > 0, must(rule));
}

/** The key of an entry that the writer names. `what` has its article. */
export function nameOf(what: string, example: string) {
  return z.string().regex(/^[^\s-][^\s]*$/, { error: `cannot name ${what}. Use one word, such as "${example}"` });
}

export const formatVersion = z
  .literal(1, must("1. For a later format, upgrade holdstrue"))
  .optional()
  .describe("The file's format.");

export function listIn(value: string | readonly string[] = []): string[] {
  return [value].flat().map((item) => item.trim());
}
