import type * as z from "zod";
import { plain } from "../../text/plain.ts";
import type { Remark, Review } from "./read.ts";

/** Why an entry of a review gives no remark. */
export interface Skip {
  readonly reason: string;
}

export interface ReviewEntry {
  readonly where: string;
  readonly outcome: Remark | Skip;
}

export function reviewOf(format: Review["format"], entries: readonly ReviewEntry[]): Review {
  return {
    format,
    remarks: entries.flatMap(({ outcome }) => ("reason" in outcome ? [] : [outcome])),
    skipped: entries.flatMap(({ where, outcome }) => ("reason" in outcome ? [{ where, reason: outcome.reason }] : [])),
  };
}

export function malformed({ issues: [issue] }: z.ZodError): Skip {
  return { reason: plain(`${issue?.path.join(".") || "its form"} is not valid (${issue?.message})`) };
}
