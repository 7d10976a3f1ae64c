import { type Fields, isFields, parseJson } from "../payload.ts";
import { linesSince, sizeOf } from "./transcript.ts";

const FIRST_READ_BYTES = 64 * 1024;

/**
 * The rows at the end of a transcript that have `text` in them and a `timestamp` after `time`. Undefined if there is
 * no transcript.
 */
export function rowsAfter(path: string | undefined, time: number, text: string): Fields[] | undefined {
  const size = sizeOf(path);
  if (path === undefined || size === undefined) return undefined;

  const timeOf = (row: unknown) => (isFields(row) ? Date.parse(String(row.timestamp)) : Number.NaN);
  const tail = linesSince(path, Math.max(0, size - FIRST_READ_BYTES), size).lines;
  const isEnough = size <= FIRST_READ_BYTES || tail.some((line) => timeOf(parseJson(line)) <= time);
  return (isEnough ? tail : linesSince(path, 0, size).lines)
    .filter((line) => line.includes(text))
    .map(parseJson)
    .filter(isFields)
    .filter((row) => timeOf(row) > time);
}
