import type { DeniedCall } from "./denials.ts";
import type { Assignment, Shares, Usage } from "./driver.ts";
import { type AgentOutcome, outcome } from "./supervise.ts";

/** What a headless host lets us know. */
export type ProgressUpdate =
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
  | { readonly kind: "denied"; readonly call: DeniedCall }
  | { readonly kind: "message"; readonly text: string }
  /** More of the latest message. */
  | { readonly kind: "fragment"; readonly text: string }
  /** The tokens of one part of the work. They replace what was said of that part before. */
  | { readonly kind: "tokens"; readonly part: string; readonly tokens: number }
  | { readonly kind: "shares"; readonly part: string; readonly shares: Shares }
  | { readonly kind: "total"; readonly usage: Usage }
  | { readonly kind: "result"; readonly outcome: AgentOutcome }
  /** The host would go on trying in vain. */
  | { readonly kind: "stuck"; readonly outcome: AgentOutcome };

export interface AgentProgress {
  session: string;
  /** What the ledger must have by now. */
  expected: "nothing" | "session" | "calls";
  called: boolean;
  message?: string;
  readonly parts: Map<string, number>;
  readonly shares: Map<string, Shares>;
  readonly turns: Set<string>;
  readonly denied: DeniedCall[];
  handovers: number;
  total: Usage;
  outcome?: AgentOutcome;
}

export function startProgress(): AgentProgress {
  return {
    session: "",
    expected: "nothing",
    called: false,
    parts: new Map(),
    shares: new Map(),
    turns: new Set(),
    denied: [],
    handovers: 0,
    total: {},
  };
}

export function applyUpdate(progress: AgentProgress, update: ProgressUpdate): void {
  if (update.kind === "session") progress.session ||= update.id;
  if (update.kind === "answer") progress.expected = progress.called ? "calls" : "session";
  if (update.kind === "call") progress.called = true;
  if (update.kind === "message") progress.message = update.text;
  if (update.kind === "fragment") progress.message = (progress.message ?? "") + update.text;
  if (update.kind === "tokens") progress.parts.set(update.part, update.tokens);
  if (update.kind === "shares") progress.shares.set(update.part, update.shares);
  if (update.kind === "turn") progress.turns.add(update.id ?? `after ${progress.handovers}`);
  if (update.kind === "handover") progress.handovers++;
  if (update.kind === "denied") progress.denied.push(update.call);
  if (update.kind === "total") progress.total = update.usage;
  if (update.kind === "result") progress.outcome = update.outcome;
}

/** Either count can miss something: a host's total a subagent, and the parts a compaction. */
export function usageOf({ parts, total }: AgentProgress): Usage {
  const sum = [...parts.values()].reduce((all, tokens) => all + tokens, 0);
  return { cost: total.cost, tokens: Math.max(sum, total.tokens ?? 0) || total.tokens };
}

export function sharesOf({ shares }: AgentProgress): Shares | undefined {
  const total = (key: keyof Shares) => [...shares.values()].reduce((all, part) => all + (part[key] ?? 0), 0);
  return shares.size > 0 ? { cached: total("cached"), output: total("output") } : undefined;
}

/** Why the agent must be ended at this update, if it must. A last answer is never thrown away for what it cost. */
export function reasonToEnd(
  update: ProgressUpdate,
  progress: AgentProgress,
  { turns, tokens }: Assignment,
): AgentOutcome | undefined {
  if (update.kind === "stuck") return update.outcome;
  if (update.kind !== "continues") return undefined;

  if (turns !== undefined && (update.turns ?? 0) >= turns) return limitReached("turns");
  return tokens !== undefined && (usageOf(progress).tokens ?? 0) >= tokens ? limitReached("tokens") : undefined;
}

export function limitReached(limit: "turns" | "tokens" | "cost"): AgentOutcome {
  return outcome("exhausted", `The agent reached its limit of ${limit}.`);
}
