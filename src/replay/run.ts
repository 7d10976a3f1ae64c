import { resolve } from "node:path";
import type { RecordedEntry } from "../hosts/recordings/recording.ts";
import type { Prices } from "../ledger/collect.ts";
import { LOOP, type Verdict } from "../ledger/govern.ts";
import type { Database } from "../store/database.ts";
import { redact } from "../text/secrets.ts";
import { Bill } from "./bill.ts";
import { Copies } from "./copies.ts";
import { type PlayedCall, RecordingPlayer } from "./player.ts";
import { byPolicy, POLICIES, type PolicyName } from "./policies.ts";
import { PolicyHistory } from "./policy-history.ts";
import { Results } from "./results.ts";
import { emptyTally, isEdit, kindOf, passOf, type ReplayTally } from "./tally.ts";

/** One model call: the size of its input as recorded, how much of that was stale reads, and its size with collection. */
export interface Moment {
  readonly size: number;
  readonly stale: number;
  readonly collected: number;
}

/** A call about which there is something to say. */
export interface Mark {
  readonly step: number;
  readonly call: string;
  readonly verdict: Verdict["kind"];
  readonly reason: string;
  readonly settled: boolean;
}

export interface RunOutcome {
  readonly tally: ReplayTally;
  /** The prompt before the history at the first step, recorded or revealed by usage. */
  readonly fixedPrompt: number;
  readonly timeline: readonly Moment[];
  readonly marks: readonly Mark[];
  readonly disagreements: readonly { step: number; call: string; cause: string }[];
}

/** Where a recording has its whole prompt, a token of input is 3.1 to 3.4 characters. */
const CHARACTERS_PER_TOKEN = 3.3;

type Call = Extract<RecordedEntry, { kind: "call" }>;

/** Takes one run's entries in order, and keeps its accounts: as recorded, with our text, with reuse, and collected. */
export class RunReplay {
  readonly #tally = { ...emptyTally(), runs: 1 };
  readonly #timeline: Moment[] = [];
  readonly #marks: Mark[] = [];
  readonly #disagreements: { step: number; call: string; cause: string }[] = [];
  readonly #copies = new Copies();
  readonly #player: RecordingPlayer;
  readonly #results: Results;
  readonly #bills: Record<"recorded" | "withText" | "withReuse" | "byUsage", Bill>;
  readonly #arms: Record<PolicyName | "byUsage", PolicyHistory>;
  #turn = { steps: 0, edited: false, untested: false };
  #fixedPrompt = 0;
  #measured = false;

  constructor(database: Database, root: string, prices: Prices, replacesOutput: boolean) {
    this.#player = new RecordingPlayer(database, root, replacesOutput);
    this.#results = new Results(this.#player);
    this.#bills = {
      recorded: new Bill(prices),
      withText: new Bill(prices),
      withReuse: new Bill(prices),
      byUsage: new Bill(prices),
    };
    const armOf = (name: PolicyName) => new PolicyHistory(POLICIES[name], { results: this.#results.facts, prices });
    this.#arms = { ...byPolicy(armOf), byUsage: armOf("collect") };
  }

  take(entry: RecordedEntry): void {
    if (entry.kind === "system") this.#fix(entry.size);
    else if (entry.kind === "note") this.#add(entry.size);
    else if (entry.kind === "step") this.#step(entry.size, entry.inputTokens);
    else if (entry.kind === "call") this.#call(entry);
    else if (entry.kind === "compaction") this.#compact(entry.size);
    else if (entry.kind === "prompt") {
      this.#endTurn();
      this.#add(entry.text.length);
      this.#bills.withText.add(this.#player.prompt(entry.text));
    }
  }

  finish(): RunOutcome {
    const tally = this.#tally;
    const { recorded, withText, withReuse, byUsage } = this.#bills;
    this.#endTurn();
    tally.staleReads = this.#results.staleReads;
    tally.cost = {
      recorded: recorded.cost,
      withText: withText.cost,
      withReuse: withReuse.cost,
      byUsage: byUsage.cost,
      collectedByUsage: this.#arms.byUsage.bill.cost,
    };
    tally.policies = byPolicy((name) => {
      const { bill, evicted, rereads } = this.#arms[name];
      return { cost: bill.cost, evicted, rereads };
    });
    return {
      tally,
      fixedPrompt: this.#fixedPrompt,
      timeline: this.#timeline,
      marks: this.#marks,
      disagreements: this.#disagreements,
    };
  }

  #fix(size: number): void {
    for (const bill of [...Object.values(this.#bills), ...Object.values(this.#arms).map((arm) => arm.bill)])
      bill.fixed += size;
  }

  #add(size: number, call?: string): void {
    for (const bill of Object.values(this.#bills)) bill.add(size);
    for (const arm of Object.values(this.#arms)) arm.add({ step: this.#tally.steps, size, call });
  }

  #step(size: number, inputTokens: number | undefined): void {
    const tally = this.#tally;
    const { recorded } = this.#bills;
    // Most hosts record neither their tools' definitions nor their own instructions, but the first usage has them.
    if (!this.#measured && inputTokens) {
      this.#fix(Math.max(0, Math.round(inputTokens * CHARACTERS_PER_TOKEN) - recorded.fixed - recorded.size));
      this.#measured = true;
    }
    this.#fixedPrompt = recorded.fixed;

    // A second pair of accounts also carries all later input that usage shows and the recording lacks.
    const { byUsage } = this.#bills;
    const unrecorded = Math.round((inputTokens ?? 0) * CHARACTERS_PER_TOKEN) - byUsage.fixed - byUsage.size;
    if (unrecorded > 0) byUsage.add(unrecorded);
    if (unrecorded > 0) this.#arms.byUsage.add({ step: tally.steps, size: unrecorded });

    for (const account of [...Object.values(this.#bills), ...Object.values(this.#arms)]) account.request();
    const moment = {
      size: recorded.fixed + recorded.size,
      stale: this.#results.staleSize,
      collected: recorded.fixed + this.#arms.collect.bill.size,
    };
    this.#timeline.push(moment);
    tally.characters.input += moment.size;
    tally.characters.stale += moment.stale;
    tally.steps++;
    this.#turn.steps++;
    this.#add(size);
  }

  #call({ call, result }: Call): void {
    const played = this.#player.call(call, result);
    const { verdict, effects, added, showings } = played;
    const { withText, withReuse } = this.#bills;

    const needs = result.status === "refused" ? [] : this.#copies.needs(call, effects, this.#player.shadow);
    if (needs.length > 0) for (const arm of Object.values(this.#arms)) arm.require(needs, this.#tally.steps);
    if (result.status !== "refused") this.#copies.note(call.name, effects, showings, result.output);

    // After a hold, the model takes a turn to make its call again.
    withText.add(added + (verdict.kind === "hold" ? verdict.text.length : 0));
    if (verdict.kind === "hold") withText.request();
    if (verdict.kind === "reuse") withReuse.add(verdict.text.length - Math.min(result.size, result.output.length));

    this.#add(result.size, call.name);
    this.#results.note(
      call.name,
      result.size,
      played.changed.map((file) => resolve(file)),
    );
    this.#count({ kind: "call", call, result }, played);
  }

  #count({ call, result }: Call, { verdict, effects, settled, surprised, checked, disagreement }: PlayedCall): void {
    const tally = this.#tally;
    const { shadow } = this.#player;
    const kind = kindOf(call, effects);
    const about = () => ({
      step: tally.steps,
      call: redact(("command" in call ? call.command : call.label).slice(0, 500)).slice(0, 200),
    });

    tally.calls++;
    tally.kinds[kind]++;
    tally.verdicts[verdict.kind]++;
    tally.settled[verdict.kind] += Number(settled || surprised);
    tally.loops += Number(verdict.reason === LOOP);
    tally.characters.toolOutput += result.size;
    if (verdict.kind !== "allow")
      this.#marks.push({ ...about(), verdict: verdict.kind, reason: verdict.reason, settled: settled || surprised });

    if ("command" in call) {
      tally.shell.calls++;
      tally.shell.understood += Number(kind !== "unknown");
      tally.shell.readsChecked += Number(checked);
      tally.shell.disagreements += Number(disagreement !== undefined);
      if (disagreement !== undefined) this.#disagreements.push({ ...about(), cause: disagreement });
    }

    const pass = effects.some(({ kind }) => kind === "test") ? passOf(call, result, shadow) : undefined;
    tally.passes.all += Number(pass !== undefined);
    tally.passes.piped += Number(pass?.piped === true);
    tally.passes.filtered += Number(pass?.filtered === true);

    for (const effect of result.status === "refused" ? [] : effects) {
      if (effect.kind === "test") this.#turn.untested = false;
      else if (isEdit(effect) && (!("path" in effect) || shadow.locate(effect.path)))
        this.#turn = { ...this.#turn, edited: true, untested: true };
    }
  }

  #endTurn(): void {
    const { turns } = this.#tally;
    turns.all += Number(this.#turn.steps > 0);
    turns.edited += Number(this.#turn.edited);
    turns.untested += Number(this.#turn.untested);
    this.#turn = { steps: 0, edited: false, untested: false };
  }

  #compact(size: number): void {
    for (const bill of Object.values(this.#bills)) bill.rewrite(0, size);
    for (const arm of Object.values(this.#arms)) arm.compact(size, this.#tally.steps);
    this.#copies.clear();
    this.#results.clear();
    this.#bills.withText.add(this.#player.compact());
  }
}
