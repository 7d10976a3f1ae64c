import type { Holding, ResultFacts } from "./results.ts";
import { stub } from "./text.ts";

/** One message of a model's history. Only a tool result is ever replaced, so calls and results stay paired. */
export interface Message {
  /** The model call that it came with, counted from any start. */
  readonly step: number;
  /** In characters, as it now stands. */
  readonly size: number;
  /** For a tool result, the host's name for its call. */
  readonly call?: string;
  /** What stands in the place of a result that has gone. */
  readonly stub?: string;
}

/** What input costs, as a share of the uncached price, when it is read from the prompt cache and when it is written. */
export interface Prices {
  readonly read: number;
  readonly write: number;
}

export const DEFAULT_PRICES: Prices = { read: 0.1, write: 1.25 };

/** All that collection knows, beside the messages. */
export interface Collectable {
  /** By call. A result that the ledger does not know stays. */
  readonly results: ReadonlyMap<string, ResultFacts>;
  readonly prices: Prices;
}

type ResultState = Exclude<Holding, "superseded"> | "archived";

export interface Collection {
  /** The very same list if nothing should go. */
  readonly messages: readonly Message[];
  /** The calls whose results go now. */
  readonly evicted: readonly string[];
  stateOf(message: Message): ResultState | undefined;
}

/** Within this many steps, a result goes only if it is stale. */
export const RECENT_STEPS = 10;

/** A stub saves little on a result that is less than about three times its size, and the model loses all of it. */
const MIN_CHARACTERS = 400;

interface Candidate {
  readonly index: number;
  readonly stub: string;
  readonly gain: number;
  /** For how many steps it has been carried though it could have gone. */
  readonly overdue: number;
}

/**
 * Replaces the results that should go with stubs, just before a model call. Changing a message makes the host write all
 * that follows it to the cache again. So, as in renting skis, nothing goes until carrying it has cost as much as that
 * would. Stale and superseded results count first; `old` ones follow them.
 */
export function collect(messages: readonly Message[], ledger: Collectable, { old = true } = {}): Collection {
  const candidates = candidatesIn(messages, ledger, old);
  const batch = candidates.slice(bestStart(messages, candidates, ledger.prices));

  const next = batch.length > 0 ? [...messages] : undefined;
  const evicted = batch.flatMap(({ index, stub }) => {
    const message = messages[index];
    if (next && message) next[index] = { ...message, stub, size: stub.length };
    return message?.call ?? [];
  });

  const stateOf = ({ call = "", stub }: Message) => {
    const holding = ledger.results.get(call)?.holding;
    if (stub !== undefined || evicted.includes(call)) return "archived";
    return holding === "superseded" ? "stale" : holding;
  };
  return { messages: next ?? messages, evicted, stateOf };
}

function candidatesIn(messages: readonly Message[], { results }: Collectable, old: boolean): Candidate[] {
  const now = messages.at(-1)?.step ?? 0;
  const inUse = new Set<string>();
  const shownLater = new Set<string>();
  const candidates: Candidate[] = [];
  // The latest test that failed, and the latest other failure that had much to say.
  const failuresFound = new Set<boolean>();

  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index];
    const facts = message?.call === undefined ? undefined : results.get(message.call);
    if (!message || !facts) continue;

    const age = now - message.step;
    if (age < RECENT_STEPS) for (const file of [...facts.reads, ...facts.writes]) inUse.add(file);

    const isLatestFailure = facts.failed && !failuresFound.has(facts.isTest);
    const isWorkedOn = facts.reads.some((file) => inUse.has(file) && !shownLater.has(file));
    if (facts.failed && (facts.isTest || message.size >= MIN_CHARACTERS)) failuresFound.add(facts.isTest);
    if (isWorkedOn && !facts.failed) for (const file of facts.reads) shownLater.add(file);
    if (message.stub !== undefined || message.size < MIN_CHARACTERS || facts.unique || isLatestFailure || isWorkedOn)
      continue;

    const overdue = age + 1 - dueAt(facts.holding, old);
    if (overdue <= 0) continue;

    const text = stub(facts);
    candidates.push({
      index,
      stub: text,
      gain: message.size - text.length,
      overdue: Math.max(1, Math.min(overdue, age + 1 - RECENT_STEPS)),
    });
  }
  return candidates.reverse();
}

/** The age from which a result may go. */
function dueAt(holding: Holding, old: boolean): number {
  if (holding === "stale") return 1;
  if (holding === "superseded") return RECENT_STEPS;
  return old ? RECENT_STEPS : Infinity;
}

/** The first candidate of the batch in which rent most exceeds the rewrite, or none if it does so in no batch. */
function bestStart(messages: readonly Message[], candidates: readonly Candidate[], { read, write }: Prices): number {
  // The latest step's messages are not in the cache yet, and are written whatever we do.
  const now = messages.at(-1)?.step ?? 0;
  let best = { start: candidates.length, surplus: 0 };
  let rent = 0;
  let rewritten = 0;
  let next = messages.length - 1;

  for (let start = candidates.length - 1; start >= 0; start--) {
    const { index = 0, gain = 0, overdue = 0 } = candidates[start] ?? {};
    for (; next >= index; next--) if (messages[next]?.step !== now) rewritten += messages[next]?.size ?? 0;

    rewritten -= gain;
    rent += gain * read * overdue;
    const surplus = rent - rewritten * Math.max(0, write - read);
    if (surplus > best.surplus) best = { start, surplus };
  }
  return best.start;
}
