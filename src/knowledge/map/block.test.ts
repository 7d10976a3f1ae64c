import { expect, test } from "vitest";
import { withBlock } from "./block.ts";

const [BEGIN, END] = ["<!-- holdstrue: begin -->", "<!-- holdstrue: end -->"];
const block = (body) => `${BEGIN}\n\n${body}\n\n${END}`;
const edit = (text, body = "new") => withBlock(Buffer.from(text), body).toString();

test.each([
  ["a BOM and CRLF", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("every byte around the block is kept, in a file with %s", (_, save) => {
  const around = (body) => save(`Café  \n\n${block(body)}\n\tno final newline, señor`);

  expect(withBlock(around("old"), "new")).toEqual(around("new"));
  expect(withBlock(save("Café\nend"), "new")).toEqual(save(`Café\nend\n\n${block("new")}\n`));
});

test("markers that are quoted as code are the person's text", () => {
  const quoted = `~~~md\n${block("old")}\n~~~\n\n    ${BEGIN}\n\nSee \`${END}\`.\n`;
  const once = edit(quoted, "first");

  expect(once).toBe(`${quoted}\n${block("first")}\n`);
  expect(edit(once)).toBe(`${quoted}\n${block("new")}\n`);
});

test("a block that a formatter has wrapped is left as it is", () => {
  expect(edit(block("- two\n  words"), "- two words")).toBe(block("- two\n  words"));
});

test.each([
  [`a\n${END}\n${BEGIN}`, "2: holdstrue's block ends here, but has no start."],
  [`${BEGIN}\nmine\n\n${block("old")}`, "1: holdstrue's block starts here, but has no end."],
  [`${block("old")}\nmine\n${block("old")}`, "7: holdstrue's block has already ended"],
  ["a\n\n```sh\nmake\n", "3: this code block is never closed"],
])("damage is named with its line: %j", (text, message) => {
  expect(() => edit(text)).toThrow(`AGENTS.md:${message}`);
});
