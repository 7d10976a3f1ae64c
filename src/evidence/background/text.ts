/** All that a model or a person reads of a background run's results. */
import type { NamedCheck } from "../../config/trust.ts";
import { listOf, plain, TAG } from "../../text/plain.ts";
import { formatDuration } from "../../text/time.ts";
import type { Receipt } from "../checks/receipt.ts";
import { describe, type Look, sendBack } from "../text.ts";

/** A result, held against the files as they are now. */
export interface Late extends Omit<Look, "standing"> {
  readonly check: NamedCheck;
  readonly receipt: Receipt;
  /** The check's inputs that have changed since it ran. Undefined if that is not known. */
  readonly changed: readonly string[] | undefined;
  /** Those that someone else changed between the session's work and the run. */
  readonly othersEdits?: readonly string[];
}

function lookOf({ check, receipt, earlier, findings, othersEdits }: Late): Look {
  const isShared = othersEdits !== undefined;
  return { standing: { check, status: "failed", receipt, changed: [] }, earlier, isShared, findings };
}

function sinceThen(lates: readonly Late[]): string {
  if (lates.some(({ changed }) => !changed)) return " The files may have changed since.";

  const files = [...new Set(lates.flatMap(({ changed = [] }) => changed))];
  return files.length > 0 ? ` That was before ${listOf(files)} changed, and may no longer be so.` : "";
}

export function lateFailures(lates: readonly Late[]): string {
  const names = listOf(lates.map(({ check }) => check.name));
  const edits = [...new Set(lates.flatMap(({ othersEdits = [] }) => othersEdits))];
  const doubt = edits.length > 0 ? ` It may not be yours: someone else had changed ${listOf(edits)}.` : "";
  const opening = `After you stopped, ${names} failed in the background.${doubt}${sinceThen(lates)}`;
  const failed = lates.filter(({ receipt }) => receipt.outcome !== "blocked");
  const blocked = lates.filter(({ receipt }) => receipt.outcome === "blocked");
  return sendBack(failed.map(lookOf), blocked.map(lookOf), opening);
}

/** One line for the person. */
export function lateLine(late: Late): string {
  const { check, receipt, findings } = late;
  const opening = `${TAG} In the background, ${plain(check.name)}`;
  if (receipt.outcome === "interrupted")
    return `${opening} was ended after ${formatDuration(receipt.duration)}. Run \`holdstrue check\` before you push.`;
  if (receipt.outcome === "passed" && receipt.disturbed.length > 0)
    return `${opening} gave no proof, as ${listOf(receipt.disturbed)} changed while it ran. If the check writes that, have git ignore it, or run \`holdstrue check\` once.`;
  if (receipt.outcome === "passed")
    return `${opening} passed with findings: ${plain(findings[0]?.message ?? "", 600)}${findings.length > 1 ? ` \`holdstrue check --status\` lists ${findings.length - 1} more.` : ""}`;

  const state = describe(lookOf(late).standing);
  return `${opening} ${receipt.outcome === "blocked" ? "was " : ""}${state}.${sinceThen([late])}`;
}
