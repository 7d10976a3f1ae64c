import { type Collectable, type Message, RECENT_STEPS } from "../ledger/collect.ts";
import { Bill } from "./bill.ts";
import type { Need } from "./copies.ts";
import type { CollectionPolicy } from "./policies.ts";

/** What the model would add to the history in asking for a result again. */
const REQUEST_CHARACTERS = 200;
const SHORTER_THAN_A_STUB = 80;

/** A run's history under one policy of collection, and what it costs. */
export class PolicyHistory {
  readonly bill: Bill;
  /** Characters of recorded tool output that have been evicted. */
  evicted = 0;
  /** How often the run edited lines whose only copies were evicted. */
  rereads = 0;
  #messages: Message[] = [];
  /** By call, the size of each result that is gone now, and of each that has ever gone. */
  readonly #gone = new Map<string, number>();
  readonly #counted = new Set<string>();

  constructor(
    private readonly policy: CollectionPolicy,
    private readonly ledger: Collectable,
  ) {
    this.bill = new Bill(ledger.prices);
  }

  add(message: Message): void {
    this.#messages.push(message);
    this.bill.add(message.size);
  }

  /** Collects, and pays for a call of the model. */
  request(): void {
    const before = this.#messages;
    const after = this.policy(before, this.ledger);
    if (after !== before) this.#replace(before, after);
    this.bill.request();
  }

  /** Charges an extra turn, and the re-reading, if any of these is in no result that the model can see. */
  require(needs: readonly Need[], step: number): void {
    let missed = false;
    for (const need of needs) {
      const call = need.at(-1);
      if (call === undefined || !need.every((each) => this.#gone.has(each))) continue;

      this.add({ step, size: REQUEST_CHARACTERS });
      this.add({ step, size: this.#gone.get(call) ?? 0, call });
      this.#gone.delete(call);
      missed = true;
    }
    if (!missed) return;

    this.rereads++;
    this.bill.request();
  }

  compact(size: number, step: number): void {
    this.#messages = [{ step, size }];
    this.#gone.clear();
    this.bill.rewrite(0, size);
  }

  #staysAsItIs({ call = "", size, stub }: Message): boolean {
    const facts = this.ledger.results.get(call);
    return stub !== undefined || (size < SHORTER_THAN_A_STUB && !facts?.failed && facts?.reads.length === 0);
  }

  #replace(before: readonly Message[], after: readonly Message[]): void {
    const now = after.at(-1)?.step ?? 0;
    const messages: Message[] = [];
    let size = 0;
    let kept = Infinity;

    after.forEach((message, index) => {
      const { call = "", size: original = 0 } = before[index] ?? {};
      if (message !== before[index]) {
        kept = Math.min(kept, size);
        this.#gone.set(call, original);
        if (!this.#counted.has(call)) this.evicted += original;
        this.#counted.add(call);
      }
      size += message.size;

      // Old messages that can never go are joined, so that a step's work does not grow with the run.
      const last = messages.at(-1);
      const isSettled =
        message.call === undefined || (this.#staysAsItIs(message) && now - message.step >= RECENT_STEPS);
      if (!isSettled || message.step === now) messages.push(message);
      else if (last && last.call === undefined)
        messages[messages.length - 1] = { step: message.step, size: last.size + message.size };
      else messages.push({ step: message.step, size: message.size });
    });
    this.#messages = messages;
    this.bill.rewrite(kept, size);
  }
}
