import { counted } from "../basis/plain.ts";
import type { Assignment, Usage } from "./driver.ts";
import { type Outcome, outcome } from "./supervise.ts";

/** What a headless host lets us know. */
export type Sign =
  | { readonly kind: "session"; readonly id: string }
  /** The model has answered, so our hooks must have fired, and for every call shown before this too. */
  | { readonly kind: "answer" }
  /** A tool call of a kind that hooks see has been dealt with. */
  | { readonly kind: "call" }
  /** The main agent has had this many model turns, and goes on. Only a host with no limit of its own says so. */
  | { readonly kind: "turns"; readonly count: number }
  | { readonly kind: "message"; readonly text: string }
  /** The tokens of one part of the work. They replace what was said of that part before. */
  | { readonly kind: "tokens"; readonly part: string; readonly tokens: number }
  | { readonly kind: "total"; readonly usage: Usage }
  | { readonly kind: "result"; readonly outcome: Outcome };

export interface Progress {
  session: string;
  /** What the ledger must have by now. */
  expected: "nothing" | "session" | "calls";
  called: boolean;
  turns: number;
  message?: string;
  readonly parts: Map<string, number>;
  total: Usage;
  outcome?: Outcome;
}

export function startProgress(): Progress {
  return { session: "", expected: "nothing", called: false, turns: 0, parts: new Map(), total: {} };
}

export function takeSign(progress: Progress, sign: Sign): void {
  if (sign.kind === "session") progress.session ||= sign.id;
  if (sign.kind === "answer") progress.expected = progress.called ? "calls" : "session";
  if (sign.kind === "call") progress.called = true;
  if (sign.kind === "turns") progress.turns = sign.count;
  if (sign.kind === "message") progress.message = sign.text;
  if (sign.kind === "tokens") progress.parts.set(sign.part, sign.tokens);
  if (sign.kind === "total") progress.total = sign.usage;
  if (sign.kind === "result") progress.outcome = sign.outcome;
}

/** Either count can miss something: a host's total a subagent, and the parts a compaction. */
export function usageOf({ parts, total }: Progress): Usage {
  const sum = [...parts.values()].reduce((all, tokens) => all + tokens, 0);
  return { cost: total.cost, tokens: Math.max(sum, total.tokens ?? 0) || total.tokens };
}

/** An agent that has given its result is not ended for what that cost. */
export function overLimit(
  progress: Progress,
  { turns, tokens }: Pick<Assignment, "turns" | "tokens">,
): Outcome | undefined {
  if (progress.outcome) return undefined;
  if (turns !== undefined && progress.turns >= turns) return outOfTurns(turns);
  if (tokens !== undefined && (usageOf(progress).tokens ?? 0) >= tokens)
    return outcome("exhausted", `The agent reached its limit of ${counted(tokens, "token")}.`);
  return undefined;
}

function outOfTurns(turns: number): Outcome {
  return outcome("exhausted", `The agent reached its limit of ${counted(turns, "turn")}.`);
}
