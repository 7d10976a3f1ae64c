import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { EXEC_VARIABLE } from "../hosts/agent-shell.ts";
import { noResult } from "../ledger/text.ts";
import { collectedResult } from "../session/collected.ts";
import { orUndefined } from "../text/errors.ts";
import { findWorktree } from "../workspace/repository.ts";
import type { Context, Session, SessionOptions } from "./api.ts";
import { isReplaceable, resultOf, toolCallOf } from "./call.ts";
import { type Line, openLine } from "./line.ts";

export async function startSession(options: SessionOptions): Promise<Session> {
  const { id = randomUUID(), host = "library", resume = false, sandboxed = false } = options;
  const cwd = orUndefined(() => resolve(options.cwd ?? ".")) ?? "/";
  const lineOf = (agent: string) => openLine({ host, session: id, agent }, cwd);

  const line = lineOf("");
  line.keep((await line.send(() => ({ kind: "start", reason: resume ? "resume" : "startup" }))).note);

  return {
    ...contextOn(line, id, cwd),
    id,
    async prompt(text) {
      line.keep((await line.send(() => ({ kind: "prompt", text, interrupts: true }))).note);
      return line.withNotes(text);
    },
    async stop(message) {
      const stopping = { message, waiting: false, sandboxed: () => sandboxed };
      const { sendBack, tell } = await line.send(() => ({ kind: "stop", ...stopping }));
      return { sendBack, tell };
    },
    subagent: () => contextOn(lineOf(randomUUID()), id, cwd),
  };
}

function contextOn(line: Line, session: string, cwd: string): Context {
  // If a fault brought the originals back for one request, the whole history would be written to the cache twice.
  let stubs: Readonly<Record<string, string>> = {};

  return {
    env: { [EXEC_VARIABLE]: session },
    async before(call) {
      const { verdict, note } = await line.send(() => ({
        kind: "before",
        call: toolCallOf(call, cwd),
        replaceable: isReplaceable(call),
      }));
      line.keep(note, call.id);
      if (verdict.kind !== "hold" && verdict.kind !== "reuse") return { kind: "allow" };
      return { kind: verdict.kind, text: line.withNotes(verdict.text, call.id) };
    },
    async after(call, result) {
      const { verdict, note } = await line.send(() => ({ kind: "after", results: [resultOf(call, cwd, result)] }));
      line.keep(note);
      return line.withNotes(verdict.kind === "reuse" ? verdict.text : result.output, call.id);
    },
    view: async () => (await line.send(() => ({ kind: "request" }))).view,
    async collect(messages) {
      const answer = await line.send(() => ({
        kind: "request",
        messages: messages.map(({ step, call, text, signed }) => ({ step, call, text, signed, size: text.length })),
      }));
      stubs = answer.stubs ?? stubs;
      return stubs;
    },
    async result(id) {
      const worktree = orUndefined(() => findWorktree(cwd));
      return (worktree && orUndefined(() => collectedResult(worktree, id))) ?? noResult(id);
    },
    async compacted() {
      line.keep((await line.send(() => ({ kind: "start", reason: "compact" }))).note);
      return line.withNotes("") || undefined;
    },
    async close() {
      await line.send(() => ({ kind: "end" }));
    },
  };
}
