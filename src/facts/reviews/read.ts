import { decode } from "../../text/decode.ts";
import { withoutControls } from "../../text/plain.ts";
import { describeSize, MB } from "../../workspace/read.ts";
import { readGitHub } from "./github.ts";
import { embeddedJson, parseValues, startsAsJson } from "./json.ts";
import { readLines } from "./lines.ts";
import { isSarif, readSarif } from "./sarif.ts";

export const MAX_REVIEW_BYTES = 64 * MB;

export interface Remark {
  /** As the review names it: relative to the repository's root, or absolute. URIs are decoded, and backslashes and "./" normalised. */
  readonly path: string;
  /** Undefined for a remark on a whole file. */
  readonly lines?: { readonly from: number; readonly to: number };
  /** Word for word. */
  readonly text: string;
  /** The commit that `path` and `lines` refer to, if the review says (full or short hex). */
  readonly commit?: string;
  /** The whole lines `from` to `to` as the reviewer saw them, if the review quotes exactly those (from diff_hunk, or a SARIF snippet of whole lines). */
  readonly quoted?: readonly string[];
  /** Some of the lines just before those, which tell the place from others with the same text. */
  readonly above?: readonly string[];
  /** The first line of the function or type that those are in, or its start. */
  readonly heading?: string;
  /** Whether its thread is resolved, if the review says. */
  readonly isResolved?: boolean;
  /** A person's login, or a tool with its rule. */
  readonly author?: string;
  /** The review's own id for it, the same in a later export of the same review. */
  readonly key?: string;
}

export interface Review {
  readonly format: "github" | "sarif" | "lines";
  readonly remarks: readonly Remark[];
  /** What was left out: `where` is such as "line 3" or "comment 12". */
  readonly skipped: readonly { where: string; reason: string }[];
}

/**
 * Throws an Error with a one-line cause (with a line number where there is one, without the file's name) if it is no
 * review at all. An empty list of comments or results is a review with no remarks.
 */
export function readReview(bytes: Buffer): Review {
  if (bytes.length > MAX_REVIEW_BYTES)
    throw new Error(`it is over ${describeSize(MAX_REVIEW_BYTES)}. Import it in parts`);

  const raw = decode(bytes);
  if (startsAsJson(raw)) return readJson(raw);

  const text = withoutControls(raw);
  if (text.trim() === "") throw new Error("it is empty");
  if (startsAsJson(text)) return readJson(text);

  const review = readLines(text);
  if (review.remarks.length > 0) return review;

  const json = embeddedJson(text);
  if (json !== undefined) return readJson(json);

  const [first] = review.skipped;
  const cause = first ? `${first.where}: ${first.reason}, and no other line is a finding` : "no line is a finding";
  throw new Error(`${cause}. Give GitHub's review comments, SARIF, or "path:line: text" lines`);
}

function readJson(text: string): Review {
  // `gh api --slurp` gives a list of pages.
  const values = parseValues(text).flat(2);
  return values.some(isSarif) ? readSarif(values) : readGitHub(values);
}
