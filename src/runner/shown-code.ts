/**
 * Redaction for code that someone is to judge. `redact` masks all between a private key's markers, which would let a
 * marker hide code. This goes by the shape of a key's lines, and leaves whatever stands around them.
 */
import { redactCredentials } from "../text/secrets.ts";

const MARKER = "PRIVATE KEY-----";
const LINE_END = /\\{1,4}[rn]|%0[AD]/;
/** With the escapes that JSON and URLs put into it. */
const BASE64 = /(?:[A-Za-z\d+/]+|\\{1,4}\/|\\u002[Bb]|%2[BF])+(?:=|\\u003[Dd]|%3D){0,2}/;
const WORD = new RegExp(`${MARKER}|${LINE_END.source}|(${BASE64.source})`, "g");

/** A hash in hex has only one case. Capitals and digits are over half of a key, and little of a path or a name. */
const looksRandom = (word: string) =>
  /[A-Z]/.test(word) && /[a-z]/.test(word) && word.replace(/[^A-Z\d]/g, "").length >= word.length / 4;

/** Tools wrap a key at 64 to 76 columns. */
const isFullLine = (word: string) => word.length >= 60 && looksRandom(word);
const mayBeLastLine = (word: string) => word.length >= 4 && /[A-Z\d=]/.test(word);
const meetsEnd = (word: string, after: string) => word.length >= 16 && /^\s*-----END/.test(after) && looksRandom(word);

/** A log's prefix may have the time in it. */
const isSameGap = (one: string, other: string) =>
  one.length === other.length && one.replace(/\d/g, "0") === other.replace(/\d/g, "0");

/** A key's last line is short. It is told by standing to the line before it as that does to its own, or alone below it. */
function maskKeyLines(code: string): string {
  let end = 0;
  let gapBeforeFullLine: string | undefined;
  return code.replace(WORD, (match, word: string | undefined, index: number) => {
    if (match === MARKER) [end, gapBeforeFullLine] = [index + match.length, undefined];
    if (word === undefined) return match;

    const gap = code.slice(end, index);
    const followsFullLine = gapBeforeFullLine !== undefined && (isSameGap(gap, gapBeforeFullLine) || /^\s+$/.test(gap));
    const after = code.slice(index + word.length, index + word.length + 40);
    const isLast = (followsFullLine && gap.startsWith(after.charAt(0)) && mayBeLastLine(word)) || meetsEnd(word, after);
    if (!isFullLine(word) && !isLast) return word;

    [end, gapBeforeFullLine] = [index + word.length, isFullLine(word) ? gap : undefined];
    return "[redacted]";
  });
}

interface Line {
  /** Or a hunk's numbers. */
  readonly sign: string;
  readonly text: string;
}

function lineOf(written: string): Line {
  const sign = /^@@ [^@]*@@/.exec(written)?.[0] ?? written.charAt(0);
  const text = written.slice(sign.length);
  // Git cuts a hunk's heading at 80 columns, and with it a key's line. A heading shows nothing of the change.
  return {
    sign,
    text: sign.startsWith("@@") ? text.replace(/(BEGIN [A-Z ]*PRIVATE KEY-----).+/, "$1[redacted]") : text,
  };
}

/** The lines with one of these signs are read as one text. Returns those that it changes, with their new texts. */
function maskedAmong(lines: readonly Line[], signs: RegExp): [Line, string][] {
  const side = lines.filter(({ sign }) => signs.test(sign));
  const masked = maskKeyLines(side.map(({ text }) => text).join("\n")).split("\n");
  return side.flatMap((line, index) => (masked[index] === line.text ? [] : [[line, masked[index] ?? ""]]));
}

const OLD_SIDE = /^[ -]/;
const NEW_SIDE = /^[ +]/;
const HEADINGS = /^@/;

function redactFile(file: string): string {
  const start = file.search(/(?<=\n)@@ |$/);
  const lines = file.slice(start).split("\n").map(lineOf);
  // Git heads a hunk with an earlier line, which can be of a key whose markers are out of sight.
  const sides = file.includes(MARKER) ? [OLD_SIDE, NEW_SIDE, HEADINGS] : [HEADINGS];
  const masked = new Map(sides.flatMap((signs) => maskedAmong(lines, signs)));

  const texts = redactCredentials(lines.map((line) => masked.get(line) ?? line.text).join("\n")).split("\n");
  return redactCredentials(file.slice(0, start)) + lines.map(({ sign }, index) => sign + texts[index]).join("\n");
}

/** It can still be read as a diff: each file, line and sign stays. */
export function redactDiff(diff: string): string {
  return diff
    .split(/(?<=\n)(?=diff --git )/)
    .map(redactFile)
    .join("");
}
