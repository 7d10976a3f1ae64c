import { StringDecoder } from "node:string_decoder";
import { withoutControls } from "../../text/plain.ts";
import { redact, redactValues } from "../../text/secrets.ts";
import { type Case, type OutputReader, readOutput, type Tests } from "../reports/read.ts";

const HEAD_CHARACTERS = 64 * 1024;
const TAIL_CHARACTERS = 192 * 1024;
const MAX_LINE = 4000;

/** Takes all of a run's output, in bounded memory, and keeps its test results and a log of its start and end. */
export class Capture {
  readonly #decoder = new StringDecoder();
  readonly #reader: OutputReader;
  #unfinished = "";
  #head = "";
  #tail: string[] = [];
  #tailSize = 0;
  #omitted = 0;

  constructor(onCase?: (found: Case) => void) {
    this.#reader = readOutput(onCase);
  }

  add(chunk: Buffer): void {
    const text = this.#unfinished + this.#decoder.write(chunk);
    // A progress bar never ends its line, and returns to its start instead.
    const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r", text.length - 2)) + 1;
    this.#unfinished = text.slice(end, end + MAX_LINE + 1);
    if (end > 0) this.#take(text.slice(0, end));
  }

  finish(): { log: string; tests: Tests | undefined } {
    const rest = this.#unfinished + this.#decoder.end();
    if (rest !== "") this.#take(`${rest}\n`);

    const tail = this.#tail.join("");
    const gap = `\n[${this.#omitted} characters left out]\n\n`;
    const parts = this.#omitted === 0 ? [this.#head + tail] : [this.#head, gap, withoutOpenKey(tail)];
    const tests = this.#reader.result();
    return { log: parts.map(safe).join(""), tests: tests && { ...tests, failing: tests.failing.map(safe) } };
  }

  #take(whole: string): void {
    const lines = withoutControls(whole.replace(/\r\n?/g, "\n")).split("\n");
    lines.pop();
    for (let index = 0; index < lines.length; index++) {
      const line = lines[index] ?? "";
      if (line.length > MAX_LINE) lines[index] = cutLine(line);
      this.#reader.line(lines[index] ?? "");
    }

    const text = `${lines.join("\n")}\n`;
    const room = this.#tail.length === 0 ? HEAD_CHARACTERS - this.#head.length : 0;
    const split = room > 0 ? text.lastIndexOf("\n", room) + 1 : 0;
    this.#head += text.slice(0, split);
    if (split < text.length) this.#keepInTail(text.slice(split));
  }

  #keepInTail(text: string): void {
    this.#tail.push(text);
    this.#tailSize += text.length;
    if (this.#tailSize < TAIL_CHARACTERS * 2) return;

    const all = this.#tail.join("");
    const start = all.indexOf("\n", all.length - TAIL_CHARACTERS) + 1;
    this.#omitted += start;
    this.#tail = [all.slice(start)];
    this.#tailSize = all.length - start;
  }
}

/** Half a token is not recognised as one, so the word at the cut goes too. */
function cutLine(line: string): string {
  let end = MAX_LINE - 1;
  while (end > MAX_LINE - 200 && /[\w+/=.-]/.test(line.charAt(end - 1))) end--;
  return `${line.slice(0, end)}…`;
}

/** The end of a log may begin in the middle of a private key. */
function withoutOpenKey(tail: string): string {
  const first = /-----(BEGIN|END) [A-Z ]*PRIVATE KEY-----/.exec(tail.slice(0, 8000));
  return first?.[1] === "END" ? `[redacted]${tail.slice(first.index + first[0].length)}` : tail;
}

export function safe(text: string): string {
  return redact(redactValues(text, process.env));
}
