import type { Assignment, Shares, Usage } from "./driver.ts";
import { type Outcome, outcome } from "./supervise.ts";

/** What a headless host lets us know. */
export type Sign =
  | { readonly kind: "session"; readonly id: string }
  /** The model has answered, so our hooks must have fired, and for every call shown before this too. */
  | { readonly kind: "answer" }
  /** A tool call of a kind that hooks see has been dealt with. */
  | { readonly kind: "call" }
  /** The agent wants another model turn. A host that has no limit of its own says how many it has had. */
  | { readonly kind: "continues"; readonly turns?: number }
  /** Part of a model turn. With no id, the turn that follows the latest `handover` of a tool's result. */
  | { readonly kind: "turn"; readonly id?: string }
  | { readonly kind: "handover" }
  | { readonly kind: "message"; readonly text: string }
  /** More of the latest message. */
  | { readonly kind: "fragment"; readonly text: string }
  /** The tokens of one part of the work. They replace what was said of that part before. */
  | { readonly kind: "tokens"; readonly part: string; readonly tokens: number }
  | { readonly kind: "shares"; readonly part: string; readonly shares: Shares }
  | { readonly kind: "total"; readonly usage: Usage }
  | { readonly kind: "result"; readonly outcome: Outcome }
  /** The host would go on trying in vain. */
  | { readonly kind: "stuck"; readonly outcome: Outcome };

export interface Progress {
  session: string;
  /** What the ledger must have by now. */
  expected: "nothing" | "session" | "calls";
  called: boolean;
  message?: string;
  readonly parts: Map<string, number>;
  readonly shares: Map<string, Shares>;
  readonly turns: Set<string>;
  handovers: number;
  total: Usage;
  outcome?: Outcome;
}

export function startProgress(): Progress {
  return {
    session: "",
    expected: "nothing",
    called: false,
    parts: new Map(),
    shares: new Map(),
    turns: new Set(),
    handovers: 0,
    total: {},
  };
}

export function takeSign(progress: Progress, sign: Sign): void {
  if (sign.kind === "session") progress.session ||= sign.id;
  if (sign.kind === "answer") progress.expected = progress.called ? "calls" : "session";
  if (sign.kind === "call") progress.called = true;
  if (sign.kind === "message") progress.message = sign.text;
  if (sign.kind === "fragment") progress.message = (progress.message ?? "") + sign.text;
  if (sign.kind === "tokens") progress.parts.set(sign.part, sign.tokens);
  if (sign.kind === "shares") progress.shares.set(sign.part, sign.shares);
  if (sign.kind === "turn") progress.turns.add(sign.id ?? `after ${progress.handovers}`);
  if (sign.kind === "handover") progress.handovers++;
  if (sign.kind === "total") progress.total = sign.usage;
  if (sign.kind === "result") progress.outcome = sign.outcome;
}

/** Either count can miss something: a host's total a subagent, and the parts a compaction. */
export function usageOf({ parts, total }: Progress): Usage {
  const sum = [...parts.values()].reduce((all, tokens) => all + tokens, 0);
  return { cost: total.cost, tokens: Math.max(sum, total.tokens ?? 0) || total.tokens };
}

export function sharesOf({ shares }: Progress): Shares | undefined {
  const total = (key: keyof Shares) => [...shares.values()].reduce((all, part) => all + (part[key] ?? 0), 0);
  return shares.size > 0 ? { cached: total("cached"), output: total("output") } : undefined;
}

/** Why the agent must be ended at this sign, if it must. A last answer is never thrown away for what it cost. */
export function reasonToEnd(sign: Sign, progress: Progress, { turns, tokens }: Assignment): Outcome | undefined {
  if (sign.kind === "stuck") return sign.outcome;
  if (sign.kind !== "continues") return undefined;

  if (turns !== undefined && (sign.turns ?? 0) >= turns) return limitReached("turns");
  return tokens !== undefined && (usageOf(progress).tokens ?? 0) >= tokens ? limitReached("tokens") : undefined;
}

export function limitReached(limit: "turns" | "tokens" | "cost"): Outcome {
  return outcome("exhausted", `The agent reached its limit of ${limit}.`);
}
