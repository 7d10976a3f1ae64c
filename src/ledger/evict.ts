import { resolve } from "node:path";
import { redact } from "../text/secrets.ts";
import type { Ledger } from "./ledger.ts";
import { retract } from "./observe.ts";
import { type CallRecord, saveCall } from "./records/calls.ts";
import { saveOriginal } from "./records/originals.ts";
import type { SentCall } from "./records/sent.ts";

/** Notes that the model can no longer see a result, so that no pointer leads to it, and keeps its text if given. */
export function evict(ledger: Ledger, call: SentCall, original: string | undefined): void {
  const { database } = ledger;
  retract(
    ledger,
    call.plan.reads.map(({ file }) => file),
    call.id,
  );
  saveCall(database, { ...call, result: undefined });
  if (original !== undefined) saveOriginal(database, call.id, redact(original));
}

/** A search may have read any file. Of another call, all that can be seen is what it reads and names. */
export function mayShowIgnored({ workspace, context }: Ledger, { plan }: CallRecord): boolean {
  const isSecret = (path: string) => {
    const file = workspace.locate(path);
    return file !== undefined && workspace.isSecret(file);
  };
  const named = plan.label.split(/[\s;&|<>()'"=]+/).map((word) => resolve(context.root, word));
  return (
    plan.quotes.some(({ diff, file }) => !diff && (file === undefined || isSecret(file))) ||
    plan.reads.some(({ file }) => isSecret(file)) ||
    named.some((path) => workspace.typeOf(path) === "file" && isSecret(path))
  );
}
