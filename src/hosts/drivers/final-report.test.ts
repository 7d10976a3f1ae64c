import { expect, test } from "vitest";
import { reportIn } from "./final-report.ts";

const REPORT = JSON.stringify({ summary: 'a "}" and ``` in C:\\', facts: [{ claim: "{" }] }, null, 2);

test.each([
  ["alone", REPORT],
  ["after prose with a stray quote and brace", `A 5" disk {sic. ${REPORT}\n`],
  ["in a fence", `Done.\n\`\`\`json\n${REPORT}\n\`\`\`\n`],
  ["after another object", `{"draft": true}\n~~~\n${REPORT}\n~~~`],
])("finds the report %s", (_, message) => {
  expect(reportIn(message)).toBe(REPORT);
});

test.each([
  ["no object", "Done."],
  ["an object that does not end it", `${REPORT}\nThat is an example.`],
  ["code", "```js\nfunction f() { return 1; }\n```"],
  ["a list", `[${REPORT}]`],
  ["only closing braces", "}".repeat(100_000)],
])("finds none in a message with %s", (_, message) => {
  expect(reportIn(message)).toBeUndefined();
});
