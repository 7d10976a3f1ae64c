/** The lines of the server's input, in bounded memory. */
import type { Readable } from "node:stream";
import { parseJson } from "../hosts/payload.ts";
import { describeSize } from "../workspace/read.ts";

const EDGE = 200;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;
/** Clients put a request's id before its parameters, or after them. */
const [FIRST_ID, LAST_ID] = [new RegExp(`^\\s*\\{[^{]*?${ID}`), new RegExp(`${ID}[^{}]*\\}\\s*$`)];

/** Of a line that is over `limit`, only the two ends are kept, and `isWhole` is false. */
export function eachLine(input: Readable, limit: number, take: (line: string, isWhole: boolean) => void): void {
  let [begun, isWhole] = ["", true];
  input.setEncoding("utf8").on("data", (chunk: string) => {
    for (const [index, part] of chunk.split("\n").entries()) {
      if (index > 0) {
        take(begun, isWhole);
        [begun, isWhole] = ["", true];
      }
      begun += part;
      isWhole &&= begun.length <= limit;
      if (!isWhole) begun = endsOf(begun);
    }
  });
}

/** The error for a request that is too long, under its id so that the client does not wait. */
export function refusalOf(line: string, limit: number): object {
  const ends = endsOf(line);
  const id = parseJson((FIRST_ID.exec(ends) ?? LAST_ID.exec(ends))?.[1] ?? "null");
  return { id, error: { code: -32600, message: `The request is over ${describeSize(limit)}. Send less.` } };
}

function endsOf(line: string): string {
  return line.slice(0, EDGE) + line.slice(EDGE).slice(-EDGE);
}
