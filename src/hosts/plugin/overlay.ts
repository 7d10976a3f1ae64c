import { joined, type Reply } from "./protocol.ts";

/**
 * What we lay over one context's history at each request, since the host does not store it: stubs, and notes that had
 * no prompt or result to go with. Each stays where it first stood, so that the prefix does not change.
 */
export class Overlay {
  stubs: Readonly<Record<string, string>> = {};
  /** By the message that it follows. */
  readonly notes = new Map<string, string>();
  #waiting = "";
  #hasView = false;

  /** `isView`: the note is the whole view, so the next request needs no other. */
  add(note: string | undefined, isView = false): void {
    this.#waiting = joined(this.#waiting, note);
    this.#hasView ||= isView && note !== undefined;
  }

  /** The notes that wait, for a caller that can store them. */
  take(): string {
    const notes = this.#waiting;
    this.#waiting = "";
    return notes;
  }

  /** Takes the reply to a request whose last message is `anchor`, and returns the view for its tail. */
  settle(anchor: string, { stubs, view }: Reply): string | undefined {
    const notes = this.take();
    if (notes) this.notes.set(anchor, joined(this.notes.get(anchor), notes));
    this.stubs = stubs ?? this.stubs;

    const hadView = this.#hasView;
    this.#hasView = false;
    return hadView ? undefined : view;
  }
}
