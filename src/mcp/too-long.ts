/** The answer to a request that is too long to be parsed. */
import { parseJson } from "../hosts/payload.ts";
import { describeSize } from "../workspace/read.ts";

const EDGE = 200;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;
/** Clients put a request's id before its parameters, or after them. */
const ID_AT_START = new RegExp(`^\\s*\\{[^{]*?${ID}`);
const ID_AT_END = new RegExp(`${ID}[^{}]*\\}\\s*$`);

/** The error, under the request's id so that the client does not wait. `end` is the end of a line that was cut. */
export function tooLongError(limit: number, line: string, end = ""): object {
  const first = line.slice(0, EDGE);
  const last = (line.slice(-EDGE) + end).slice(-EDGE);
  const id = parseJson((ID_AT_START.exec(first) ?? ID_AT_END.exec(last))?.[1] ?? "null");
  return { id, error: { code: -32600, message: `The request is over ${describeSize(limit)}. Send less.` } };
}
