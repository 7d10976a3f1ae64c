import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { EXEC_VARIABLE } from "../hosts/agent-shell.ts";
import { cacheOf } from "../hosts/models.ts";
import { losesThinkingToView } from "../hosts/thinking.ts";
import { noResult } from "../ledger/stub-text.ts";
import { collectedResult } from "../session/collected.ts";
import type { Cache } from "../session/event.ts";
import { orUndefined } from "../text/errors.ts";
import { findWorktree } from "../workspace/repository.ts";
import { amendmentsOf } from "./amendments.ts";
import type { Session, SessionOptions } from "./api.ts";
import { isReplaceable, resultOf, toolCallOf } from "./call.ts";
import { INNER, type Inner, type OpenContext } from "./inner.ts";
import { type LedgerClient, openLedgerClient } from "./ledger-client.ts";

export async function startSession(options: SessionOptions): Promise<Session> {
  const { id = randomUUID(), host = "library", resume = false, sandboxed = false } = options;
  const cwd = orUndefined(() => resolve(options.cwd ?? ".")) ?? "/";
  const clientFor = (agent: string) => openLedgerClient({ host, session: id, agent }, cwd, options.tell);

  const client = clientFor("");
  client.keep((await client.send(() => ({ kind: "start", reason: resume ? "resume" : "startup" }))).note);

  // A caller need not report the end of a turn.
  let reportsStops = false;

  return {
    ...contextOn(client, id, cwd, amendmentsOf(JSON.stringify([cwd, host, id]), resume)),
    id,
    async prompt(text) {
      const endsUnseen = !reportsStops;
      client.keep((await client.send(() => ({ kind: "prompt", text, endsUnseen, interrupts: true }))).note);
      return client.withNotes(text);
    },
    async stop(message) {
      reportsStops = true;
      const stopping = { message, waiting: false, sandboxed: () => sandboxed, isLast: () => true };
      const { sendBack, tell } = await client.send(() => ({ kind: "stop", ...stopping }));
      return { sendBack, tell };
    },
    subagent: () => contextOn(clientFor(randomUUID()), id, cwd, new Map()),
  };
}

function contextOn(client: LedgerClient, session: string, cwd: string, amendments: Inner["amendments"]): OpenContext {
  // If a fault brought the originals back for one request, the whole history would be written to the cache twice.
  let stubs: Readonly<Record<string, string>> = {};
  /** As the latest `collect` found them. */
  let cache: Cache | undefined;
  let isSigned = false;

  return {
    [INNER]: { request: client.send, edits: new Map(), amendments },
    env: { [EXEC_VARIABLE]: session },
    async before(call) {
      const { verdict, note } = await client.send(() => ({
        kind: "before",
        call: toolCallOf(call, cwd),
        replaceable: isReplaceable(call),
      }));
      client.keep(note, call.id);
      if (verdict.kind !== "hold" && verdict.kind !== "reuse") return { kind: "allow" };
      return { kind: verdict.kind, text: client.withNotes(verdict.text, call.id) };
    },
    async after(call, result) {
      const { verdict, note } = await client.send(() => ({ kind: "after", results: [resultOf(call, cwd, result)] }));
      client.keep(note);
      return client.withNotes(verdict.kind === "reuse" ? verdict.text : result.output, call.id);
    },
    async view() {
      if (isSigned || losesThinkingToView(cache?.model ?? "")) return undefined;
      return (await client.send(() => ({ kind: "request", cache }))).view;
    },
    async collect(messages, options) {
      const answer = await client.send(() => {
        cache = options?.model === undefined ? undefined : cacheOf(options.model);
        isSigned = messages.some(({ signed }) => signed);
        const sent = messages.map(({ step, call, text, signed }) => ({ step, call, text, signed, size: text.length }));
        return { kind: "request", messages: sent, cache, canShowView: false };
      });
      // Thinking is signed with the stubs that stood before it, so none may go, whatever the ledger has lost.
      stubs = isSigned ? { ...stubs, ...answer.stubs } : (answer.stubs ?? stubs);
      return stubs;
    },
    async result(id) {
      const worktree = orUndefined(() => findWorktree(cwd));
      return (worktree && orUndefined(() => collectedResult(worktree, id))) ?? noResult(id);
    },
    async compacted() {
      client.keep((await client.send(() => ({ kind: "start", reason: "compact" }))).note);
      return client.withNotes("") || undefined;
    },
    async close() {
      await client.send(() => ({ kind: "end" }));
    },
  };
}
