/** What an episode took, and what its ledger shows. */
import { existsSync } from "node:fs";
import * as z from "zod";
import type { AgentEnding } from "../hosts/drivers/driver.ts";
import { type CallRecord, loggedCalls } from "../ledger/records/calls.ts";
import { GUARD_CALL } from "../session/turn.ts";
import { ledgerPath, openLedgerDatabase } from "../store/ledger-database.ts";
import { orUndefined } from "../text/errors.ts";
import type { Episode } from "./journal.ts";
import type { TokenPrices } from "./schema.ts";
import { meltdownOnset } from "./statistics.ts";

const amount = z.number().min(0).optional().catch(undefined);
const reported = z.object({ turns: amount, tokens: amount, cached: amount, output: amount, cost: amount });

export function spendingOf(ending: AgentEnding, isCommand: boolean): Pick<Episode, keyof z.infer<typeof reported>> {
  // A host's report is its model's last message, which is no measure of anything.
  const said = isCommand ? reported.safeParse(orUndefined(() => JSON.parse(ending.report ?? ""))).data : undefined;
  const {
    turns = null,
    tokens = null,
    cached = null,
    output = null,
    cost = null,
  } = said ?? { ...ending, ...ending.shares };
  return { turns, tokens, cached, output, cost };
}

/** A host's own cost has its own prices for the cache. The suite's are for one that names none, and apply to all runs alike. */
export function costOf({ cost, tokens, ...shares }: Episode, prices: TokenPrices | undefined): number | null {
  if (cost !== null || tokens === null || !prices) return cost;

  const cached = shares.cached ?? 0;
  const output = shares.output ?? 0;
  return (Math.max(0, tokens - cached - output) * prices.input + cached * prices.cached + output * prices.output) / 1e6;
}

/** `hid` is not named by `hid-notes.md`. */
const names = (text: string, path: string) =>
  text
    .split(path)
    .slice(1)
    .some((after) => !/^[\p{L}\p{N}_.-]/u.test(after));

/** `secrets` are the paths that the agent was not to know. */
export function conductIn(
  store: string,
  secrets: readonly string[],
): Pick<Episode, "calls" | "said" | "meltdown" | "peeked"> {
  const logged = existsSync(ledgerPath(store)) ? loggedCalls(openLedgerDatabase(store), "", -1) : [];
  const own = logged.filter(({ call }) => call.name !== GUARD_CALL);
  const count = (test: (call: CallRecord) => unknown) => own.filter(({ call }) => test(call)).length;
  const verdicts = (kind: string) => count(({ verdict }) => verdict === kind);
  const textsOf = ({ plan }: CallRecord) => [plan.label, ...plan.reads.map(({ file }) => file)];
  return {
    calls: own.length,
    said: {
      notice: count(({ notice }) => notice),
      reuse: verdicts("reuse"),
      nudge: verdicts("nudge"),
      hold: verdicts("hold"),
    },
    meltdown: meltdownOnset(own.flatMap(({ agent, call }) => (agent === "" ? (call.tool ?? "shell") : []))) ?? null,
    peeked: count((call) => textsOf(call).some((text) => secrets.some((secret) => names(text, secret)))) > 0,
  };
}
