import type { Policy } from "../config/policy.ts";
import { type Wanted, wantedBy } from "./earlier.ts";
import type { Situation } from "./govern.ts";
import type { Ledger } from "./ledger.ts";
import { LOOP_WINDOW } from "./loop.ts";
import type { Plan } from "./plan.ts";
import { type CallRecord, callsByKey, isAmongRecent, recentCalls, writersDuring } from "./records/calls.ts";
import { latestChange } from "./records/files.ts";

/** Gathers the present for Govern. */
export function situationOf(ledger: Ledger, policy: Policy, plan: Plan, replaceable: boolean): Situation {
  const { database, session, context, now } = ledger;
  let wanted: Wanted[] | undefined;

  return {
    policy,
    plan,
    replaceable,
    number: context.callCount,
    state: latestChange(database, session.id),
    memory: context.memory,
    headMoved: context.headMoved,
    recent: () =>
      isAmongRecent(database, context.id, plan.key, LOOP_WINDOW)
        ? recentCalls(database, context.id, LOOP_WINDOW).filter(({ id }) => id >= context.epochFrom)
        : [],
    previous: () =>
      callsByKey(database, context.id, plan.key).find(
        ({ id, phase, result }) => id >= context.visibleFrom && phase === "done" && result,
      ),
    wanted: () => {
      wanted ??= wantedBy(ledger, plan);
      return wanted;
    },
    treeUnchangedSince: (call) => treeUnchangedSince(ledger, call),
    nothingChangedSince: (call) =>
      writersDuring(database, session.id, call.startedAt + 1, now).every(
        (writer) => writer.plan.kind === "test" || writer.id < call.id,
      ) && treeUnchangedSince(ledger, call),
  };
}

/** Looks at the whole tree, which is why only a rule that is about to speak asks. In doubt the answer is no. */
function treeUnchangedSince({ workspace, context }: Ledger, call: CallRecord): boolean {
  return workspace.isUntouchedSince(context.root, call.startedAt, call.endedAt ?? call.startedAt);
}
