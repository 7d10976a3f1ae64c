import type { Range } from "../basis/ranges.ts";

/** A conclusion. Once recorded it never changes: its state follows from its evidence at the time of asking. */
export interface Fact {
  readonly id: string;
  readonly subject: string;
  /** Word for word. */
  readonly claim: string;
  readonly evidence: readonly Evidence[];
  /** The `depends_on` links that it was recorded with, if any. They go wherever it does, as in a task's log. */
  readonly dependsOn?: readonly string[];
  readonly creator: Actor;
  readonly createdAt: number;
  /** HEAD when it was recorded. */
  readonly commit: string | null;
  readonly confidence: number;
  /** For an imported review finding, who made it. */
  readonly review?: { readonly author?: string };
}

/** Every imported finding's subject starts with this. */
export const REVIEW_PREFIX = "review.";

export type Actor =
  | { readonly kind: "person"; readonly name: string }
  /** A context whose call a hook saw. `agent` is empty for a session's main agent. */
  | { readonly kind: "agent"; readonly host: string; readonly session: string; readonly agent: string }
  /** Some agent, of which no hook saw the call. */
  | { readonly kind: "unidentified" };

/** Paths are from the worktree's root. A fact that another rests on is a `depends_on` link. */
export type Evidence =
  /** With no `range`, the whole file. `version` is the hash of its content then. */
  | { readonly kind: "lines"; readonly path: string; readonly range?: Range; readonly version: string }
  /** Holds while the file declares this version, whatever else changes in it. */
  | { readonly kind: "spec"; readonly path: string; readonly declared: string }
  /** Holds while the check, as then defined, has this result on the present files. */
  | {
      readonly kind: "check";
      readonly name: string;
      readonly definition: string;
      readonly result: string;
      readonly summary: string;
    }
  | {
      readonly kind: "probe";
      readonly name: string;
      readonly definition: string;
      readonly digest: string;
      readonly output: string;
    }
  | { readonly kind: "commit"; readonly commit: string }
  | { readonly kind: "person"; readonly name: string };

export const LINK_TYPES = ["refines", "overrides", "depends_on", "contextualizes", "validates"] as const;

export type LinkType = (typeof LINK_TYPES)[number];

/** Reads as "`source` `type` `target`". */
export interface Link {
  readonly source: string;
  readonly type: LinkType;
  readonly target: string;
  readonly by: Actor;
  readonly at: number;
}

export interface Validation {
  readonly by: Actor;
  readonly at: number;
  readonly confidence: number;
}

/** The confidence of the validation by which a review finding is marked as resolved. */
export const DISMISSAL = 0;

export function isDismissed({ review }: Fact, validations: readonly Validation[]): boolean {
  return review !== undefined && validations.some(({ confidence }) => confidence === DISMISSAL);
}

export function isSameActor(a: Actor, b: Actor): boolean {
  if (a.kind === "agent" && b.kind === "agent")
    return a.host === b.host && a.session === b.session && a.agent === b.agent;
  return a.kind === "person" && b.kind === "person" && a.name === b.name;
}

/** Whether a validation confirms a fact: a person's does unless they doubt it, and another agent's if both are confident enough. */
export function confirms(
  { by, confidence }: Validation,
  { creator, confidence: own }: Fact,
  threshold: number,
): boolean {
  if (by.kind !== "agent") return by.kind === "person" && confidence > 0.5;

  // Rounded, so that 0.7 and 0.9 are not above 0.8 by the error of floating point.
  const mean = Number(((own + confidence) / 2).toFixed(9));
  return creator.kind !== "unidentified" && !isSameActor(creator, by) && mean > threshold;
}
