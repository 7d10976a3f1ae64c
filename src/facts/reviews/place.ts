import * as z from "zod";
import type { Range } from "../../basis/ranges.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Skip } from "./outcome.ts";

export const MAX_PATH = 4096;

/** Scripts that rewrite a review sometimes put its numbers in quotes. */
export const Integer = z.union([
  z.int(),
  z
    .string()
    .regex(/^-?\d+$/)
    .transform(Number),
]);

/** ".." stays: where it leads depends on the disk. */
export function normalPath(path: string): string {
  const slashed = path.replaceAll("\\", "/");
  const root = /^\/{0,2}/.exec(slashed)?.[0] ?? "";
  const names = slashed.split("/").filter((name) => name !== "" && name !== ".");
  return root + names.join("/");
}

/** Tools write a bare "%" too, so what is no escape stays as it is. */
export function pathOfUri(uri: string): string {
  const path = uri.replace(/^file:(?:\/\/(?:localhost)?(?=\/|[a-z]:))?/i, "");
  const decoded = orUndefined(() => decodeURIComponent(path)) ?? path;
  return normalPath(decoded).replace(/^\/(?=[a-z]:(?:\/|$))/i, "");
}

export function rangeOf(from: number, to: number): Range | Skip {
  if (from < 1 || !Number.isSafeInteger(to)) return { reason: "its line number is out of range" };
  if (from > to) return { reason: "its lines end before they start" };
  return { from, to };
}

/** Undefined for a branch, a tag or anything else that may come to name another commit. */
export function commitOf(revision: string | null | undefined): string | undefined {
  return revision && /^[0-9a-f]{7,64}$/i.test(revision) ? revision.toLowerCase() : undefined;
}
