import type { Policy } from "../config/policy.ts";
import type { Exit } from "../evidence/agent-runs/own-runs.ts";
import { LONG_LIVED_MS } from "../ledger/author.ts";
import type { Unproven } from "../ledger/govern.ts";
import type { News } from "../ledger/inform.ts";
import { closeLedger, type Ledger, openLedger, type Place } from "../ledger/ledger.ts";
import { noteShown, takeHeadMove, takeNews } from "../ledger/news.ts";
import type { Plan } from "../ledger/plan.ts";
import { type CallRecord, callByName, saveCall } from "../ledger/records/calls.ts";
import { sweep } from "../ledger/sweep.ts";
import * as text from "../ledger/text.ts";
import { arrive } from "../ledger/uncommitted.ts";
import { viewOf } from "../ledger/view.ts";
import { plain } from "../text/plain.ts";
import { beginCall, closeCall, confirmCall, finishCall, type Governed, recordUnannounced } from "./calls.ts";
import { followWindow } from "./epoch.ts";
import { type Answer, type Event, type History, type Result, SILENCE } from "./event.ts";
import { answerRequest } from "./request.ts";
import { followTurn, GUARD_CALL, type TurnNews } from "./turn.ts";

/** What the ledger is told of the project's checks. */
export interface CheckNotes {
  /** Each check with its status, for the view. */
  statuses(): string | undefined;
  readonly introduction?: string;
  readonly unproven?: Unproven;
}

export interface Handled {
  readonly answer: Answer;
  readonly turn?: TurnNews;
  /** Of a call that is about to run. */
  readonly plan?: Plan;
  /** By name, the shell calls whose end this event has made known. */
  readonly exits: readonly (readonly [call: string, exit: Exit])[];
}

/** Takes one event into the ledger and answers it. The caller holds the store's write lock. */
export function handle(place: Place, policy: Policy, event: Event): Handled {
  return handleIn(openLedger(place, event), policy, event, false);
}

export function handleIn(ledger: Ledger, policy: Policy, event: Event, gap: boolean, notes?: CheckNotes): Handled {
  const history = event.catchUp?.(ledger.context.bookmark);
  const results = event.kind === "after" ? event.results.map((result) => findCall(ledger, result)) : [];
  if (history) ledger.context.bookmark = history.bookmark;
  ledger.gap = gap || results.some(({ result, record }) => !record && !result.refused);

  arrive(ledger);
  sweep(ledger);
  const early = speaksAt(event) ? takeNews(ledger) : [];

  settleEarlierCalls(ledger, event, history);
  const viewDue = followWindow(ledger, event, history);
  // Any other event gives the view as a note, which is stored. A copy that is not stored would change the history.
  if (viewDue && (policy.everyStep || event.kind === "request"))
    ledger.context.memory = { ...ledger.context.memory, viewDue };
  const move = speaksAt(event) ? takeHeadMove(ledger) : undefined;

  let governed: Governed | undefined;
  if (event.kind === "before" && !isAnswered(ledger, event.call.name))
    governed = beginCall(ledger, policy, event.call, event.replaceable && !history?.scripted, notes?.unproven);
  for (const { result, record } of results) {
    const next = takeResult(ledger, policy, result, record);
    if (!governed || governed.verdict.kind === "allow") governed = next;
  }

  const { verdict, cwd } = governed ?? SILENCE;
  const nudge = verdict.kind === "nudge" ? verdict.text : (notes?.introduction ?? "");
  const room = text.MAX_TEXT - nudge.length - 1;
  const news = speaksAt(event) ? latest([...takeNews(ledger), ...early], governed?.heldFiles) : [];

  let notice = "";
  if (policy.inform && viewDue && event.kind !== "request") {
    notice = text.wholeView(viewOf(ledger), notes?.statuses(), room).slice(0, room);
  } else if (policy.inform) {
    const told = text.notice(news, move, room);
    for (const shown of told.shown) noteShown(ledger, shown);
    notice = told.text;
  }

  if (governed && notice)
    saveCall(ledger.database, { ...governed.record, notice: plain(notice.split("\n")[0] ?? "", 300) });
  const tail =
    event.kind === "request" ? answerRequest(ledger, policy, event.messages, () => notes?.statuses()) : undefined;
  const turn = followTurn(ledger, event);
  closeLedger(ledger);

  const exits = results.flatMap(({ result: { call, exit } }) => (exit ? [[call.name, exit] as const] : []));
  const answer = { verdict, cwd, note: [notice, nudge].filter(Boolean).join("\n") || undefined, ...tail };
  return {
    answer,
    turn,
    plan: event.kind === "before" ? governed?.record.plan : undefined,
    exits: [...exits, ...(history?.exits ?? [])],
  };
}

/** A host starts all hooks for a call together, and stops any that takes longer than this. */
const SAME_CALL_WITHIN_MS = 15_000;

/** With our hooks in two settings files, a call is announced twice. The host acts on the first answer. */
function isAnswered({ database, context, now }: Ledger, name: string): boolean {
  const earlier = callByName(database, context.id, name);
  return earlier !== undefined && earlier.result === undefined && now - earlier.startedAt < SAME_CALL_WITHIN_MS;
}

/** At the other events a host has nowhere to store text, so the news waits. */
function speaksAt({ kind }: Event): boolean {
  return kind !== "request" && kind !== "compacting" && kind !== "stop" && kind !== "end";
}

/** One piece of news for each file, and none for a file whose change a hold shows. */
function latest(all: readonly News[], heldFiles: readonly string[] = []): News[] {
  const byFile = new Map(all.map((news) => [news.observation.file, news]));
  return [...byFile.values()].filter(({ observation }) => !heldFiles.includes(observation.file));
}

/** Finds a result's call, and says that it is ending before the sweep asks who was running. */
function findCall(ledger: Ledger, result: Result): { result: Result; record: CallRecord | undefined } {
  const { database, context, unfinished, ending } = ledger;
  const { name } = result.call;
  const record =
    unfinished.findLast((call) => call.context === context.id && call.name === name) ??
    callByName(database, context.id, name);
  if (record) ending.set(record.id, { failed: result.refused === true });
  return { result, record };
}

function takeResult(ledger: Ledger, policy: Policy, result: Result, known: CallRecord | undefined): Governed {
  const { record, verdict } = known ? { record: known, ...SILENCE } : recordUnannounced(ledger, policy, result.call);
  const onOutput = finishCall(ledger, policy, record, result);
  return { record, verdict: onOutput.kind === "allow" ? verdict : onOutput };
}

/** Deals with calls whose end, or whose result, is known only from this event or the transcript. */
function settleEarlierCalls(ledger: Ledger, event: Event, history: History | undefined): void {
  const { context, unfinished, ending, now } = ledger;
  const restarted =
    context.agent === "" && (event.kind === "end" || (event.kind === "start" && event.reason !== "compact"));

  for (const call of unfinished) {
    const own = call.context === context.id;
    const foreground = own && call.phase === "running" && !call.background;
    const interrupted = foreground && event.kind === "prompt" && (event.interrupts || call.name === GUARD_CALL);
    const over =
      (foreground && history?.ended?.includes(call.name)) ||
      (foreground && event.kind === "request" && event.messages?.some((message) => message.call === call.name)) ||
      (event.kind === "prompt" && event.ended?.includes(call.name));
    // Its end was lost. Every event loads each unfinished call, and a long turn has no prompt to close them.
    const abandoned = foreground && event.kind === "before" && onlyLooks(call) && now - call.startedAt > LONG_LIVED_MS;
    if (ending.has(call.id)) continue;

    if (own && call.phase === "unconfirmed" && history?.delivered?.length) confirmCall(ledger, call, history.delivered);
    else if (restarted || interrupted || over || abandoned) closeCall(ledger, call);
  }
}

/** Such a call explains no change, and its result is still taken if it comes after the call was closed. */
function onlyLooks({ plan }: CallRecord): boolean {
  return plan.kind === "read" || plan.kind === "search";
}
