import { parseJson } from "../hosts/payload.ts";
import { orUndefined } from "../text/errors.ts";
import { LineSplitter } from "../text/lines.ts";
import { salvage } from "./salvage.ts";

/** Of one line or document, which has to be in memory whole. */
const MAX_CHARACTERS = 128 * 1024 * 1024;

const OPENS_CONTAINER = /^[[{]/;
/** Not a log line such as `[INFO] started`. */
const OPENS_DOCUMENT = /^(\{|\[\s*($|[[{]))/;
const CLOSES_DOCUMENT = /^[}\]]\s*$/;

/** Turns the pieces of a text into JSON objects and lists, be they one a line or spread over many. */
export class ValueSplitter {
  readonly #lines = new LineSplitter(MAX_CHARACTERS, (line, end) => this.#takeLine(line, end !== undefined));
  readonly #skip: () => void;
  readonly #complete: unknown[] = [];
  /** The first two lines decide it. */
  #layout: "unknown" | "lines" | "spread" = "unknown";
  /** The lines of a spread value so far. While the layout is unknown, a first line that may open one. */
  #held = "";
  /** If so, a bracket with no indent ends a spread value. Otherwise only the end of the text does. */
  #isIndented = false;

  /** `skip` hears of each line or document that is damaged. */
  constructor(skip: () => void) {
    this.#skip = skip;
  }

  /** The values that this piece completes. */
  take(piece: string): unknown[] {
    this.#lines.add(piece.replaceAll("\r", "\n"));
    this.#refuseHugeDocument(this.#lines.unfinished);
    return this.#complete.splice(0);
  }

  end(): unknown[] {
    this.#lines.finish();
    if (this.#held !== "") this.#endDocument();
    return this.#complete.splice(0);
  }

  /** What can be made of the first `length` characters of the value that is not yet complete. */
  preview(length: number): unknown {
    return salvage((this.#held + this.#lines.unfinished).slice(0, length).trimStart());
  }

  #refuseHugeDocument(line: string): void {
    if (this.#layout !== "lines" && this.#held.length + line.length >= MAX_CHARACTERS)
      throw new Error(`it is one JSON document of over ${MAX_CHARACTERS / 2 ** 20} MB`);
  }

  #takeLine(line: string, isCut: boolean): void {
    this.#refuseHugeDocument(line);
    if (line.trim() === "") return;

    if (isCut) this.#skip();
    else if (this.#layout === "lines") this.#takeRow(line);
    else if (this.#layout === "spread") this.#takeSpreadLine(line);
    else if (this.#held === "") this.#takeFirstLine(line.trim());
    else this.#takeSecondLine(line);
  }

  #takeFirstLine(line: string): void {
    const value = containerIn(line);
    if (value !== undefined) {
      this.#layout = "lines";
      this.#complete.push(value);
    } else if (OPENS_DOCUMENT.test(line)) {
      this.#held = `${line}\n`;
    } else {
      this.#skip();
    }
  }

  /** The first line was no whole value: it opened a spread one, or was a damaged row. */
  #takeSecondLine(line: string): void {
    const areRows = line.startsWith("{") && this.#held.startsWith("{");
    if (areRows) {
      this.#layout = "lines";
      this.#held = "";
      this.#skip();
      this.#takeRow(line);
    } else {
      this.#layout = "spread";
      this.#isIndented = /^\s/.test(line);
      this.#takeSpreadLine(line);
    }
  }

  #takeRow(line: string): void {
    const value = containerIn(line.trim());
    if (value === undefined) this.#skip();
    else this.#complete.push(value);
  }

  #takeSpreadLine(line: string): void {
    const trimmed = line.trim();
    if (this.#held === "" && !OPENS_CONTAINER.test(trimmed)) {
      this.#skip();
      return;
    }

    this.#held += `${trimmed}\n`;
    if (this.#isIndented && CLOSES_DOCUMENT.test(line)) this.#endDocument();
  }

  /** A damaged document still gives what comes before the damage. */
  #endDocument(): void {
    const text = this.#held;
    this.#held = "";

    const whole = containerIn(text);
    if (whole === undefined) this.#skip();

    const value = whole ?? salvage(text);
    if (typeof value === "object" && value !== null) this.#complete.push(value);
  }
}

function containerIn(text: string): unknown {
  return OPENS_CONTAINER.test(text) ? (parseJson(text) ?? parsePythonJson(text)) : undefined;
}

/** Python writes NaN and Infinity, which JSON does not have. */
function parsePythonJson(text: string): unknown {
  if (!/NaN|Infinity/.test(text)) return undefined;

  const tokens = /("[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$))|NaN|-?Infinity/gs;
  return orUndefined(() => parseJson(text.replace(tokens, (_, quoted = "null") => quoted)));
}
