import { printParseErrorCode, visit } from "jsonc-parser";
import { decode } from "../../text/decode.ts";
import { plain, quote } from "../../text/plain.ts";
import { LIMITS, Refusal } from "./format.ts";

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Reads only JSON on whose meaning all parsers agree (I-JSON, RFC 7493), and stops at the first limit that it passes. */
export function parseStrictly(bytes: Buffer): unknown {
  if (bytes.length > LIMITS.bytes) throw new Refusal(`it is larger than the limit of ${LIMITS.bytes / 2 ** 20} MiB`);

  const text = decode(bytes);
  if (text.trim() === "") throw new Refusal("it is empty");

  const open: (Set<string> | undefined)[] = [];
  let values = 0;
  const refuse = (line: number, cause: string): never => {
    throw new Refusal(`line ${line + 1}: ${cause}`);
  };

  function count(line: number): void {
    if (++values > LIMITS.values) refuse(line, `there are more values than the limit of ${LIMITS.values}`);
  }
  function enter(line: number, keys?: Set<string>): void {
    count(line);
    if (open.push(keys) > LIMITS.depth) refuse(line, `it is nested deeper than the limit of ${LIMITS.depth}`);
  }
  function vetString(line: number, value: string): void {
    if (LONE_SURROGATE.test(value)) refuse(line, "a string has half of a surrogate pair");
  }

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line) => enter(line, new Set()),
      onArrayBegin: (_offset, _length, line) => enter(line),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty(key, _offset, _length, line) {
        vetString(line, key);
        if (open.at(-1)?.has(key)) refuse(line, `the key ${quote(key)} is there twice`);
        open.at(-1)?.add(key);
      },
      onLiteralValue(value: unknown, offset, length, line) {
        count(line);
        if (typeof value === "string") vetString(line, value);
        if (typeof value !== "number") return;

        const written = text.slice(offset, offset + length);
        if (!isDouble(written, value)) refuse(line, `the number ${plain(written, 40)} is not one that a double holds`);
      },
      onError: (code, _offset, _length, line) =>
        refuse(line, `it is not JSON, or is cut short (${printParseErrorCode(code)})`),
    },
    { disallowComments: true },
  );
  return JSON.parse(text);
}

/** Some tools print a double with 17 digits, and none needs more. */
const MAX_DIGITS = 17;

function isDouble(written: string, value: number): boolean {
  const digits = written.replace(/e.*|\D/gi, "");
  const first = digits.search(/[1-9]/);
  if (first < 0) return Object.is(value, 0);
  return value !== 0 && Number.isFinite(value) && !/[1-9]/.test(digits.slice(first + MAX_DIGITS));
}
