import { loggedCalls } from "../../ledger/records/calls.ts";
import { originalOf } from "../../ledger/records/originals.ts";
import { withLedger } from "../../store/existing-ledger.ts";
import { iso } from "../../text/time.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

interface LogOptions {
  readonly session?: string;
  readonly limit: number;
  readonly result?: number;
}

export function log({ session = "", limit, result }: LogOptions): Report {
  if (result !== undefined) return collected(result);

  const logged = withLedger(currentWorktree(), (database) => loggedCalls(database, session, limit)) ?? [];
  const calls = logged.map(({ call, agent, ...owner }) => ({
    at: iso(call.startedAt),
    ...owner,
    agent: agent || null,
    call: call.plan.label,
    verdict: call.denied ? "denied" : call.verdict,
    reason: call.denied ? "the host did not permit it" : call.reason || "no rule applies",
    notice: call.notice ?? null,
  }));

  const lines = calls.flatMap(({ at, host, session, agent, call, verdict, reason, notice }) => {
    const who = `${host} ${session.slice(0, 8)}${agent ? `/${agent.slice(-4)}` : ""}`;
    const time = new Date(at).toTimeString().slice(0, 8);
    return [
      `${time}  ${who}  ${verdict.padEnd(5)}  ${call}  (${reason})`,
      ...(notice ? [`          told: ${notice}`] : []),
    ];
  });
  const none = session
    ? `No calls are recorded for a session that starts with "${session}".`
    : "No calls are recorded yet.";
  return { data: { calls }, lines: lines.length > 0 ? lines : [none] };
}

function collected(id: number): Report {
  const text = withLedger(currentWorktree(), (database) => originalOf(database, id));
  if (text === undefined) throw new Error(`No result ${id} is kept. One that may show an ignored file never is.`);
  return { data: { id, text }, lines: text.split("\n") };
}
