/**
 * Finds TAP in a command's output. A TAP library takes its input for one stream, but here several runs may follow each
 * other, and another program may print a line such as "ok" that must count for nothing.
 */
import { indentOf, type RunnerReader } from "./runner.ts";
import { record, type Tally } from "./tally.ts";
import { addDiagnostic, parsePoint } from "./tap-point.ts";
import { TapStream } from "./tap-stream.ts";

const VERSION = /^TAP version \d+\s*$/;
const PLAN = /^1\.\.(\d{1,9})\s*(#|$)/;
const MAX_INDENT = 128;

export function tap(tally: Tally): TapReader {
  return new TapReader(tally);
}

class TapReader implements RunnerReader {
  readonly #tally: Tally;
  #stream: TapStream;
  /** While a point's YAML block is open, its indent. */
  #yamlIndent: number | undefined;
  #isAfterPoint = false;
  #isCutOff = false;

  constructor(tally: Tally) {
    this.#tally = tally;
    this.#stream = new TapStream(tally, false);
  }

  line(text: string): boolean {
    const indent = indentOf(text);
    const opensYaml = this.#isAfterPoint && indent > 0 && text.trim() === "---";
    this.#isAfterPoint = false;

    if (opensYaml) this.#openYaml(indent);
    else if (!this.#takeYaml(text, indent)) this.#takeStatement(text, indent);
    return this.#yamlIndent !== undefined;
  }

  end(): void {
    this.#startStream(false);
  }

  /** After `end`: whether any run stopped without a plan, or short of it. */
  isCutOff(): boolean {
    return this.#isCutOff;
  }

  #startStream(isTap: boolean, plan?: number): void {
    if (this.#stream.end().isCutOff) this.#isCutOff = true;
    this.#stream = new TapStream(this.#tally, isTap, plan);
  }

  #openYaml(indent: number): void {
    this.#yamlIndent = indent;

    // A brace before a YAML block is part of the title.
    const point = this.#stream.latest;
    if (point) point.braced = false;
  }

  /** False for a line that is in no YAML block. One with less indent ends a block that was never closed. */
  #takeYaml(text: string, indent: number): boolean {
    if (this.#yamlIndent === undefined) return false;

    const isBlank = indent === text.length;
    if (indent < this.#yamlIndent && !isBlank) {
      this.#yamlIndent = undefined;
      return false;
    }
    if (indent !== this.#yamlIndent) return true;

    const point = this.#stream.latest;
    if (text.trim() === "...") this.#yamlIndent = undefined;
    else if (point) addDiagnostic(point, text.trim());
    return true;
  }

  /** Every line of every check comes here, so its first character decides what is tried. */
  #takeStatement(text: string, indent: number): void {
    const first = text[indent];
    if (first === "o" || first === "n") this.#takePoint(text, indent);
    else if (first === "1") this.#takePlan(text, indent);
    else if (first === "{" || first === "}") this.#takeBrace(text.trim(), indent);
    else if (first === "T" && VERSION.test(text)) this.#startStream(true);
    else if (first === "B" && text.startsWith("Bail out!", indent)) this.#bailOut();
  }

  #takePoint(text: string, indent: number): void {
    const point = indent <= MAX_INDENT ? parsePoint(text.slice(indent), indent) : undefined;
    if (!point) return;

    this.#isAfterPoint = true;
    if (this.#stream.takePoint(point)) return;

    this.#startStream(false);
    this.#stream.takePoint(point);
  }

  #takePlan(text: string, indent: number): void {
    const match = PLAN.exec(text.slice(indent));
    if (!match) return;

    const plan = Number(match[1]);
    if (indent > 0) this.#stream.takeSubplan();
    else if (!this.#stream.takePlan(plan)) this.#startStream(true, plan);
  }

  #takeBrace(text: string, indent: number): void {
    const point = this.#stream.latest;
    if (text === "{" && point?.indent === indent) point.braced = true;
    if (text === "}" && this.#stream.hasOpenBrace(indent)) this.#stream.closeBraces(indent);
  }

  #bailOut(): void {
    this.#stream.bailOut();
    this.#startStream(false);
    record(this.#tally, { name: "Bail out!", outcome: "broken" });
  }
}
