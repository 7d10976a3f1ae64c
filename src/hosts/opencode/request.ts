import { type Fields, fieldsAt, listAt, textAt } from "../payload.ts";
import type { Overlay } from "../plugin/overlay.ts";
import { isClaudes } from "../thinking.ts";

/** What the model gets for a result that OpenCode has pruned. */
const CLEARED = "[Old tool result content cleared]";

export function toolParts(messages: readonly Fields[]): Fields[] {
  return messages.flatMap((message) => listAt(message, "parts")).filter(({ type }) => type === "tool");
}

/** The history as the server wants it: each result with its call, and of the rest only sizes. */
export function describeHistory(messages: readonly Fields[]): Fields[] {
  let step = 0;
  return messages.flatMap((message) => {
    const info = fieldsAt(message, "info");
    if (info.role === "assistant") step++;
    // A reply that failed may be left out of the request, with its results.
    if (info.error) return [];

    const parts = listAt(message, "parts");
    const said = parts.map((part) => part.text ?? fieldsAt(part, "state").input ?? "");
    const signed = parts.some(({ type, metadata }) => type === "reasoning" && isClaudes(info.modelID, metadata));
    return [
      { step, signed, size: JSON.stringify(said).length },
      ...toolParts([message]).map((part) => describe(part, step)),
    ];
  });
}

function describe(part: Fields, step: number): Fields {
  const { tool, callID: call } = part;
  const state = fieldsAt(part, "state");
  const { exit, holdstrueNoteAt } = fieldsAt(state, "metadata");
  const output = fieldsAt(state, "time").compacted ? CLEARED : state.output;
  const result = { status: state.status, error: state.error, output, metadata: { exit, holdstrueNoteAt } };
  return { step, call, tool, input: tool === "read" || tool === "bash" ? state.input : {}, result };
}

export function anchorOf(message: Fields): string {
  return textAt(fieldsAt(message, "info"), "id") ?? "";
}

/** OpenCode marks the last two messages for the cache, so with the view last, one mark stays on the history. */
export function overlaid(messages: readonly Fields[], { stubs, notes }: Overlay, view: string | undefined): Fields[] {
  const user = messages.map((message) => fieldsAt(message, "info")).findLast(({ role }) => role === "user");
  const aside = (id: string, text: string | undefined) =>
    text && user ? [{ info: { ...user, id }, parts: [textPart({ ...user, id }, `prt_${id}`, text)] }] : [];

  const stubbed = (part: Fields) => {
    const call = textAt(part, "callID") ?? "";
    if (!Object.hasOwn(stubs, call)) return part;

    const state = fieldsAt(part, "state");
    return {
      ...part,
      state: { ...state, [state.status === "error" ? "error" : "output"]: stubs[call], attachments: [] },
    };
  };

  const history = messages.flatMap((message) => [
    { ...message, parts: listAt(message, "parts").map(stubbed) },
    ...aside(`${anchorOf(message)}_note`, notes.get(anchorOf(message))),
  ]);
  return [...history, ...aside("msg_holdstrue_view", view)];
}

/** A part of `message` that the model gets and the user does not see. */
export function textPart(message: Fields, id: string, text: string): Fields {
  return { id, messageID: message.id, sessionID: message.sessionID, type: "text", text, synthetic: true };
}
