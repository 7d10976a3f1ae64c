import { expect, test } from "vitest";
import { openForEditing } from "./editable-file.ts";

test.each([
  ["Shift JIS", "93fa967b8cea"],
  ["a cut character", "f09f98"],
  ["a real replacement character among stray bytes", "e9efbfbdff"],
  ["a byte-order mark and a stray byte", "efbbbfe9c3a9"],
])("the bytes of %s are kept on both sides of each edit", (_, hex) => {
  const odd = Buffer.from(hex, "hex");
  const around = (word) => Buffer.concat([odd, Buffer.from(word), odd, Buffer.from(word), odd]);
  const file = openForEditing("a.md", around("old"));
  const splices = [...file.text.matchAll(/old/g)].map(({ index }) => ({ start: index, end: index + 3, text: "newer" }));

  expect(file.with(splices)).toEqual(around("newer"));
});

test.each([
  ["UTF-16 with no byte-order mark", Buffer.from("mine", "utf16le")],
  ["UTF-16 that ends in half a character", Buffer.from("\ufeffmine", "utf16le").subarray(0, -1)],
])("%s is refused", (_, bytes) => {
  expect(() => openForEditing("a.md", bytes)).toThrow("a.md is not text, and is unchanged. Save it as UTF-8.");
});
