import { digest } from "../basis/digest.ts";
import type { Ledger } from "./ledger.ts";
import { retract, showsAllRead } from "./observe.ts";
import { saveCall } from "./records/calls.ts";
import type { SentCall } from "./records/sent.ts";

/**
 * Holds a result against its text in a request, which is undefined if the request lacks it. What is no longer there
 * whole is never pointed to again. Gives the very same record if nothing is new.
 */
export function confirmVisible(ledger: Ledger, call: SentCall, text: string | undefined): SentCall {
  const { result, lost, plan } = call;
  if (!result || lost || call.id < ledger.context.visibleFrom) return call;

  const save = (changed: SentCall) => {
    saveCall(ledger.database, changed);
    return changed;
  };
  const partial = { ...call, result: { ...result, whole: false } };

  if (text !== undefined) {
    // A note of ours may follow the output.
    if (digest(text.trimStart().slice(0, result.size)) === result.hash) return call;

    const sent = digest(text);
    if (sent === call.sent) return call;
    if (plan.reads.length > 0 && showsAllRead(ledger, call, text)) return save({ ...partial, sent });
  }

  retract(
    ledger,
    plan.reads.map(({ file }) => file),
    call.id,
  );
  return save({ ...partial, lost: true });
}
