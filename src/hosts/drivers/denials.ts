/** The calls that a host has not let an agent make, each with what in the agent's entry of the config would permit it. */
import { safe } from "../../evidence/checks/capture.ts";
import { callByName, recentCalls, saveCall } from "../../ledger/records/calls.ts";
import type { Context } from "../../ledger/records/sessions.ts";
import { withLedger } from "../../store/existing-ledger.ts";
import type { Denial } from "../../tasks/denials.ts";
import { plain } from "../../text/plain.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { stepsIn } from "./check-commands.ts";
import { GIT_READS } from "./permitted.ts";

export interface DeniedCall extends Denial {
  /** The host's id for the call. */
  readonly id?: string;
}

const MAX_KEPT = 20;
const MAX_TEXT = 200;
const MAX_RULES = 5;
/** How many calls back the ledger is searched. */
const WINDOW = 1000;

/** Each once, redacted and bounded. */
export function denialsOf(calls: readonly DeniedCall[]): Denial[] | undefined {
  const clean = (text: string) => plain(safe(text), MAX_TEXT);
  const cleanAll = (texts?: readonly string[]) => (texts?.length ? texts.slice(0, MAX_RULES).map(clean) : undefined);
  const denials = calls.map(({ call, allow, args }) => ({
    call: clean(call),
    allow: cleanAll(allow),
    args: cleanAll(args),
  }));
  const distinct = [...new Map(denials.map((denial) => [denial.call, denial])).values()];
  return distinct.length > 0 ? distinct.slice(-MAX_KEPT) : undefined;
}

/** Our hooks see a call before its host judges it, so the ledger has it as allowed. */
export function noteInLedger(worktree: Worktree, contexts: readonly Context[], calls: readonly DeniedCall[]): void {
  if (calls.length === 0) return;

  withLedger(worktree, (database) => {
    for (const context of contexts) {
      const recent = recentCalls(database, context.id, WINDOW);
      for (const { id = "", call } of calls) {
        const named = callByName(database, context.id, id);
        const records = named ? [named] : recent.filter(({ plan }) => plan.label === call);
        for (const record of records) saveCall(database, { ...record, denied: true });
      }
    }
  });
}

const NEEDS_NO_RULE = new RegExp(`^(cd|ls|pwd|${GIT_READS.join("|")})( |$)`);
/** A program, and the words that say which of its jobs is meant. */
const START = /^(\w+=\S* )*\S+( (run|exec|-m)(?= [\w@]))?( [\w@][\w@./:-]*(?= |$))?/;

/** How each step of a command starts that needs a rule, and whether more follows. */
export function startsIn(command: string): { start: string; hasMore: boolean }[] {
  const steps = stepsIn(command).filter((step) => !NEEDS_NO_RULE.test(step));
  const starts = steps.map((step) => [START.exec(step)?.[0] ?? step, step] as const);
  return [...new Map(starts)].map(([start, step]) => ({ start, hasMore: start !== step }));
}

/** Rules for a command, for a host in whose patterns `*` stands for any arguments. With none to give, the whole tool. */
export function patternsFor(tool: string, command: string): string[] {
  const rules = startsIn(command).map(({ start, hasMore }) => `${tool}(${start}${hasMore ? " *" : ""})`);
  return rules.length > 0 ? rules : [tool];
}
