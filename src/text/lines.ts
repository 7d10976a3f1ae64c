import { StringDecoder } from "node:string_decoder";

/** Splits a stream into lines, in bounded memory. A line longer than `limit` loses its end. */
export class LineSplitter {
  readonly #decoder = new StringDecoder();
  readonly #limit: number;
  readonly #onLine: (line: string) => void;
  #unfinished = "";

  constructor(limit: number, onLine: (line: string) => void) {
    this.#limit = limit;
    this.#onLine = onLine;
  }

  add(chunk: Buffer): void {
    for (const [index, part] of this.#decoder.write(chunk).split("\n").entries()) {
      if (index > 0) this.#endLine();
      this.#unfinished += part.slice(0, this.#limit - this.#unfinished.length);
    }
  }

  finish(): void {
    if (this.#unfinished !== "") this.#endLine();
  }

  #endLine(): void {
    const line = this.#unfinished;
    this.#unfinished = "";
    this.#onLine(line);
  }
}
