import { CUT, type RecordedResult } from "../../hosts/recordings/recording.ts";

/** Joins what was kept of an output. A line that the cut may have gone through is not a line of it, and is left out. */
export function aroundCut(head: string, tail: string): string {
  const firstEnd = tail.indexOf("\n");
  return `${head.slice(0, head.lastIndexOf("\n") + 1)}${CUT}${firstEnd < 0 ? "" : tail.slice(firstEnd)}`;
}

/** `marker` is what a harness puts in place of the text that it leaves out. It has no capturing groups. */
export function markCuts(text: string, marker: RegExp): string {
  return text.split(marker).reduce(aroundCut);
}

export function statusOf(exitCode: unknown): RecordedResult["status"] {
  if (typeof exitCode !== "number" || Number.isNaN(exitCode)) return "unknown";
  return exitCode === 0 ? "ok" : "failed";
}

/** The text after the first `opening` and before the last `closing`. */
export function between(text: string, opening: string, closing: string): string | undefined {
  const start = text.indexOf(opening);
  const end = text.lastIndexOf(closing);
  return start >= 0 && end >= start + opening.length ? text.slice(start + opening.length, end) : undefined;
}
