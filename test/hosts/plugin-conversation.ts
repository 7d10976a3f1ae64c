import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { onTestFinished } from "vitest";
import { Conversation } from "./conversation.ts";

const VIEW = /^\[holdstrue\] What holds now/;
export const STUB = /^\[holdstrue\] Result of .* removed/;

export const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
export const textOf = (result) =>
  blocksOf(result)
    .map(({ text }) => text)
    .join("\n");

/** The bodies of all that the scripted model is asked from now on, with the requests that it answers by itself. */
export function tapRequests() {
  const bodies = [];
  const tap = ({ request }) => {
    const chunks = [];
    bodies.push(chunks);
    request.on("data", (chunk) => chunks.push(chunk));
  };
  subscribe("http.server.request.start", tap);
  onTestFinished(() => void unsubscribe("http.server.request.start", tap));
  return () => bodies.map((chunks) => Buffer.concat(chunks).toString());
}

/**
 * A conversation with a host that shows a tail view and collects. The view is set aside and stubs are undone before
 * the history is compared. `sent` has each request's messages as they came.
 */
export class PluginConversation extends Conversation {
  sent = [];
  view = undefined;
  #originals = new Map();
  #rewrites = false;

  constructor(model, lane) {
    super({ next: async () => this.#setAside(await model.next(lane)) }, lane);
  }

  receive(options = {}) {
    this.#rewrites = options.rewrites;
    return super.receive(options);
  }

  #setAside(request) {
    this.sent.push(request.items);
    const items = request.items.map((item) => ({ ...item, content: blocksOf(item).map((each) => this.#undo(each)) }));

    // After a compaction the view at the end is one that stays.
    const last = items.at(-1).content;
    this.view = !this.#rewrites && VIEW.test(last.at(-1).text ?? "") ? last.pop().text : undefined;
    return { ...request, items };
  }

  #undo(block) {
    if (block.type !== "tool_result") return block;
    if (STUB.test(textOf(block))) return this.#originals.get(block.tool_use_id) ?? block;

    this.#originals.set(block.tool_use_id, block);
    return block;
  }
}
