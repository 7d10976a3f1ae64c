import { type Collection, collect, DEFAULT_PRICES, type Message } from "../ledger/collect.ts";
import { evict, mayShowIgnored } from "../ledger/evict.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { saveCall } from "../ledger/records/calls.ts";
import type { SentCall } from "../ledger/records/sent.ts";
import { factsOf, type ResultFacts } from "../ledger/results.ts";
import { liveStub } from "../ledger/text.ts";
import type { Sent } from "./event.ts";

/**
 * Collects a request's history. `calls` are those whose results it has. Gives, by call, the stub of each result that has
 * gone, now or earlier. A stub is stored with its call, so it is the same in every later request.
 */
export function collectLive(
  ledger: Ledger,
  messages: readonly Sent[],
  calls: readonly SentCall[],
): Record<string, string> {
  const stubs = new Map(calls.flatMap(({ name, stub }) => (stub === undefined ? [] : [[name, stub] as const])));
  if (messages.some(({ signed }) => signed)) return Object.fromEntries(stubs);

  const texts = new Map(messages.map(({ call, text }) => [call, text]));
  const history = messages.map(({ step, size, call }): Message => {
    const stub = call === undefined ? undefined : stubs.get(call);
    return { step, call, stub, size: stub?.length ?? size };
  });

  const whole = calls.filter(({ name }) => !stubs.has(name) && texts.get(name) !== undefined);
  const results = new Map(whole.map((call) => [call.name, liveFactsOf(ledger, call)]));
  const { evicted } = collectRecoverable(ledger, history, whole, results);

  for (const call of whole) {
    const facts = results.get(call.name);
    if (!facts || !evicted.includes(call.name)) continue;

    const kept = !mayShowIgnored(ledger, call);
    const stub = liveStub(facts, kept);
    evict(ledger, { ...call, stub }, kept ? texts.get(call.name) : undefined);
    stubs.set(call.name, stub);
  }
  return Object.fromEntries(stubs);
}

/** A notice is told once, and a host may have stored it in the result of the call that it came with. */
function liveFactsOf(ledger: Ledger, call: SentCall): ResultFacts {
  const facts = factsOf(ledger, call);
  return call.stays || call.notice !== undefined ? { ...facts, unique: true } : facts;
}

/** Leaves out the results that could be neither repeated nor kept. Finding those asks git, so only a batch is looked at. */
function collectRecoverable(
  ledger: Ledger,
  history: readonly Message[],
  calls: readonly SentCall[],
  results: Map<string, ResultFacts>,
): Collection {
  const collection = collect(history, { results, prices: DEFAULT_PRICES });
  let isSettled = true;

  for (const call of calls) {
    const facts = results.get(call.name);
    if (!facts || facts.repeatable || !collection.evicted.includes(call.name) || !mayShowIgnored(ledger, call))
      continue;

    const staying: SentCall = { ...call, stays: true };
    saveCall(ledger.database, staying);
    results.set(call.name, { ...facts, unique: true });
    isSettled = false;
  }
  return isSettled ? collection : collectRecoverable(ledger, history, calls, results);
}
