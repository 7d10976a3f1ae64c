/** Runs inside pi. It passes events to the server, and does what the replies say. */

import { batchAfterCompaction, newBatch } from "../batch.ts";
import { type Fields, fieldsAt, listAt, textAt, textsIn } from "../payload.ts";
import { isIdle, LedgerLink, type LinkOptions, type Tell } from "../plugin/link.ts";
import { WaitingNotes } from "../plugin/notes.ts";
import { joined, type PluginEvent, type Reply } from "../plugin/protocol.ts";
import { CHECKING, WAKE_PROMPT } from "../words.ts";
import { type Pi, type PiContext, textBlocks } from "./api.ts";
import { afterBatch, cacheUsedAt, describeHistory, isJustCompacted, listedModel, storeBatch } from "./request.ts";
import { canShowView, withView } from "./view.ts";

interface Session {
  readonly notes: WaitingNotes;
  /** Adds a handler that cannot throw. In pi a throw blocks the call. */
  on(name: string, handler: (event: Fields, context: PiContext) => unknown): void;
  send(event: PluginEvent, context: PiContext, fields?: Fields): Promise<Reply>;
  stop(context: PiContext, fields: Fields): Promise<Reply>;
}

export function start(pi: Pi, options: LinkOptions): void {
  if (isIdle(options)) return;

  let latest: PiContext | undefined;
  let link: LedgerLink | undefined;
  const tell: Tell = (text, level) => (latest?.hasUI ? latest.ui.notify(text, level) : console.error(text));
  // pi also loads extensions for commands that start no session, so nothing is started before the first event.
  const linkFor = (context: PiContext) => {
    latest = context;
    link ??= new LedgerLink("pi", context.cwd, options, tell);
    return link;
  };
  const speakerOf = (context: PiContext) => ({ cwd: context.cwd, session_id: context.sessionManager.getSessionId() });
  const wake = (content: string) =>
    pi.sendMessage({ customType: "holdstrue", content, display: true }, { triggerTurn: true });
  const session: Session = {
    notes: new WaitingNotes(),
    on: (name, handler) => pi.on(name, (event, context) => linkFor(context).guard(handler)(event, context)),
    send: (event, context, fields) => linkFor(context).send(event, speakerOf(context), fields),
    stop: (context, fields) => linkFor(context).stop(speakerOf(context), fields, wake),
  };

  session.on("session_start", (_, context) => {
    for (const { name, description, schema, call } of linkFor(context).tools()) {
      const execute = async (id: string, input: unknown, signal: AbortSignal | undefined) => ({
        content: textBlocks(await call(input, id, signal)),
        details: {},
      });
      pi.registerTool({ name, label: name, description, parameters: schema, execute });
    }
  });
  session.on("session_shutdown", async (_, context) => {
    await session.send("end", context);
    link?.close();
  });

  followWindow(session);
  followCalls(session);
  shapeRequests(session);
  if (!options.driven || options.guarded) guardStops(session);
}

function followWindow({ on, send, notes }: Session): void {
  const begin = async (context: PiContext, reason: string, origin: Fields = {}) =>
    notes.add((await send("start", context, { reason, ...origin })).note);

  on("session_start", (event, context) => {
    // A session's file is named TIME_ID.jsonl.
    const follows = /_([^_/]+)\.jsonl$/.exec(textAt(event, "previousSessionFile") ?? "")?.[1];
    const messages = context.sessionManager.getBranch().filter(({ type }) => type === "message");
    if (event.reason !== "new" && event.reason !== "fork")
      return begin(context, messages.length > 0 ? "resume" : "startup");

    const prompt = messages.map((entry) => fieldsAt(entry, "message")).findLast(({ role }) => role === "user");
    return begin(context, "clear", { follows, through: prompt && textsIn(prompt.content).join("\n") });
  });
  on("session_before_compact", async (_, context) => void (await send("compacting", context)));
  on("session_compact", (_, context) => begin(context, "compact"));
  on("session_tree", (_, context) => begin(context, "rewind"));

  on("before_agent_start", async (event, context) => {
    if (textAt(event, "prompt")?.startsWith(WAKE_PROMPT)) return undefined;

    const { note } = await send("prompt", context, { text: event.prompt, interrupts: true });
    const content = joined(notes.take(), note);
    return content ? { message: { customType: "holdstrue", content, display: false } } : undefined;
  });
  // Words that are typed while the agent works start no run.
  on("input", async ({ text, streamingBehavior }, context) => {
    if (streamingBehavior) notes.add((await send("prompt", context, { text })).note);
  });
}

function followCalls({ on, send, notes }: Session): void {
  const replies = new Map<unknown, Reply>();
  const callIn = ({ toolCallId, toolName, input, parentToolCallId }: Fields) => ({
    call: toolCallId,
    tool: toolName,
    input,
    nested: parentToolCallId !== undefined,
  });

  on("tool_call", async (event, context) => {
    const call = callIn(event);
    const reply = await send("before", context, call);
    if (call.nested) notes.add(reply.note);
    else replies.set(call.call, reply);

    const reason = reply.hold ?? reply.reuse;
    return reason ? { block: true, reason } : undefined;
  });

  on("tool_result", async (event, context) => {
    const call = callIn(event);
    const { content, isError, structuredContent } = event;
    const result = {
      content,
      isError,
      structuredContent: { exit_code: fieldsAt(event, "structuredContent").exit_code },
    };
    const { reuse, note } = await send("after", context, { ...call, result });
    if (call.nested) return notes.add(note);

    replies.set(call.call, { note: joined(replies.get(call.call)?.note, note) });
    return reuse ? { content: textBlocks(reuse), structuredContent } : undefined;
  });

  // Only here can a call that was blocked get a note, or be made no error.
  on("message_end", (event) => {
    const message = fieldsAt(event, "message");
    const { reuse, note } = replies.get(message.toolCallId) ?? {};
    replies.delete(message.toolCallId);
    if (!reuse && !note) return undefined;

    const content = [...listAt(message, "content"), ...textBlocks(note)];
    return { message: { ...message, content, isError: reuse ? false : message.isError } };
  });
}

function shapeRequests({ on, send, notes }: Session): void {
  let view: string | undefined;

  // After a change in `context`, pi would move its system messages for that one request.
  on("context_with_system", async (event, context) => {
    view = undefined;
    const { sessionManager: session } = context;
    const model = listedModel(context.model ?? {}, process.env);
    const branch = session.getBranch();
    const messages = listAt(event, "messages");
    const history = describeHistory(messages);
    const showsView = canShowView(context);
    const reply = await send("request", context, {
      messages: history,
      model,
      previousAt: cacheUsedAt(branch),
      canShowView: showsView,
    });
    if (showsView) view = reply.view;

    const batch =
      newBatch(history, reply.collected ?? {}) ??
      (isJustCompacted(branch) ? batchAfterCompaction(history, model.name) : undefined);
    const collected = batch && storeBatch(session, batch) ? messages.map((each) => afterBatch(each, batch)) : messages;
    const content = session.appendCustomMessageEntry ? notes.take() : "";
    if (!content) return { messages: collected };

    session.appendCustomMessageEntry?.("holdstrue", content, false);
    const note = { role: "custom", customType: "holdstrue", content, display: false, timestamp: Date.now() };
    return { messages: [...collected, note] };
  });

  // A request that no `context_with_system` event came before, such as one for a summary, gets no view.
  on("before_provider_request", ({ payload }) => view && withView(payload, view));
  on("message_end", (event) => {
    if (fieldsAt(event, "message").role === "assistant") view = undefined;
  });
}

function guardStops({ on, stop }: Session): void {
  let lastWords = "";
  on("message_end", (event) => {
    const message = fieldsAt(event, "message");
    if (message.role === "assistant") lastWords = textsIn(message.content).join("\n");
  });

  on("agent_before_settle", async (event, context) => {
    const isGoingOn = event.continue === true || listAt(fieldsAt(event, "context"), "pendingMessages").length > 0;
    if (textAt(event, "outcome") !== "completed" || isGoingOn) return undefined;

    context.ui.setStatus("holdstrue", CHECKING);
    const reply = await stop(context, { text: lastWords, isLast: !context.hasUI });
    context.ui.setStatus("holdstrue", undefined);
    if (!reply.sendBack) return undefined;

    const entry = { type: "custom_message", customType: "holdstrue", content: reply.sendBack, display: true };
    return { entries: [...listAt(event, "entries"), entry], continue: true };
  });
}
