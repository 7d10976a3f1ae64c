import { streamDecoder } from "./decode.ts";

/** How much is kept of the very end of a line that is too long. */
const END_LENGTH = 200;

/** `end` is given only for a line that was cut at the limit: it is the last of what was cut off. */
type OnLine = (line: string, end: string | undefined) => void;

/** Splits a stream at line feeds, in bounded memory. A line is cut at `limit` characters. */
export class LineSplitter {
  readonly #decode = streamDecoder();
  readonly #limit: number;
  readonly #onLine: OnLine;
  #unfinished = "";
  #end: string | undefined;

  constructor(limit: number, onLine: OnLine) {
    this.#limit = limit;
    this.#onLine = onLine;
  }

  /** The line so far, which `onLine` has not had yet. */
  get unfinished(): string {
    return this.#unfinished;
  }

  add(chunk: Buffer | string): void {
    const text = typeof chunk === "string" ? chunk : this.#decode(chunk);
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) this.#endLine();
      this.#extend(part);
    }
  }

  finish(): void {
    if (this.#unfinished !== "") this.#endLine();
  }

  #extend(part: string): void {
    const room = this.#limit - this.#unfinished.length;
    this.#unfinished += part.slice(0, room);
    if (part.length > room) this.#end = ((this.#end ?? "") + part.slice(room)).slice(-END_LENGTH);
  }

  #endLine(): void {
    const line = this.#unfinished;
    const end = this.#end;
    this.#unfinished = "";
    this.#end = undefined;
    this.#onLine(line, end);
  }
}
