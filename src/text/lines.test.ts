import { expect, test } from "vitest";
import { LineSplitter } from "./lines.ts";

function split(limit, chunks) {
  const lines = [];
  const splitter = new LineSplitter(limit, (line, end) => lines.push(end === undefined ? line : { line, end }));
  for (const chunk of chunks) splitter.add(chunk);
  splitter.finish();
  return lines;
}

test("lines are whole wherever the chunks end, even inside a character", () => {
  const bytes = [...Buffer.from("café\n\n订单\nlast")].map((byte) => Buffer.of(byte));

  expect(split(10, bytes)).toEqual(["café", "", "订单", "last"]);
});

test("a line over the limit gives its start and its end, and the next is whole", () => {
  const long = ["12345", "x".repeat(1000), "y".repeat(199), "z\nabcd\n"];

  expect(split(4, long)).toEqual([{ line: "1234", end: `${"y".repeat(199)}z` }, "abcd"]);
});
