import { Capture } from "../../evidence/checks/capture.ts";
import { orUndefined } from "../../text/errors.ts";
import { LineSplitter } from "../../text/lines.ts";
import { redact } from "../../text/secrets.ts";
import { type Fields, isFields, parseJson } from "../payload.ts";

const MAX_LINE = 16 * 1024 * 1024;

/** Takes all that an agent prints, and keeps a log. If there is an `onEvent`, it gets the JSON objects of stdout whole. */
export class AgentOutput {
  readonly stdout = new LineSplitter(MAX_LINE, (line) => this.#takeOutput(line));
  readonly stderr = new LineSplitter(MAX_LINE, (line) => this.#takeText(line));
  readonly #capture = new Capture();
  readonly #onEvent: ((event: Fields) => void) | undefined;
  #lastLine = "";

  constructor(onEvent?: (event: Fields) => void) {
    this.#onEvent = onEvent;
  }

  finish(): { log: string; lastLine: string } {
    this.stdout.finish();
    this.stderr.finish();
    return { log: this.#capture.finish().log, lastLine: this.#lastLine };
  }

  #takeOutput(line: string): void {
    const event = this.#onEvent && parseJson(line);
    if (isFields(event)) this.#takeEvent(event);
    else this.#takeText(line);
  }

  /** JSON's escapes hide a secret from the patterns, so each string is redacted as it reads. */
  #takeEvent(event: Fields): void {
    const line = orUndefined(() =>
      JSON.stringify(event, (_, value) => (typeof value === "string" ? redact(value) : value)),
    );
    this.#capture.add(Buffer.from(`${line ?? ""}\n`));
    this.#onEvent?.(event);
  }

  #takeText(line: string): void {
    this.#capture.add(Buffer.from(`${line}\n`));
    if (line.trim() !== "") this.#lastLine = line;
  }
}
