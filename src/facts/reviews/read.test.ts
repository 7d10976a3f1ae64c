import { expect, test } from "vitest";
import { orUndefined } from "../../text/errors.ts";
import { readReview } from "./read.ts";

const read = (text) => readReview(Buffer.from(text));

test.each([
  "a.ts:1: Café\n  more\n",
  JSON.stringify([{ path: "a.ts", line: 1, body: "Café" }], null, 2),
  JSON.stringify({ version: "2.1.0", runs: [{ results: [] }] }, null, 2),
  "[]",
])("%j reads the same however it is saved", (text) => {
  const wide = Buffer.from(`\ufeff${text}`, "utf16le");
  const forms = [`\ufeff${text}`, text.replaceAll("\n", "\r\n"), `\`\`\`json\n${text}\n\`\`\`\n`, `\u001b[1m${text}`];

  for (const form of [...forms, wide, Buffer.from(wide).swap16()]) expect(read(form)).toEqual(read(text));
});

test.each([
  [" \n", /^it is empty$/],
  ["\nLooks good", /^line 2: it does not start with "path:line:"/],
  ['[\n{"path": "a",\n"body" 1}]', /^line 3: not valid JSON \(colon expected\)$/],
  ['Saved:\n```\n[{"path":\n"a"', /^line 4: not valid JSON/],
  ['{"message":"Not Found","documentation_url":""}', /error from GitHub, "Not Found"/],
  ['[{"id":1,"body":"Thanks"}]', /pulls\/NUMBER\/comments/],
  ['{"version":"1.0.0","runs":[]}', /SARIF "1.0.0"/],
  ['{"runs":3}', /runs is not valid/],
])("%j is no review", (text, cause) => {
  expect(() => read(text)).toThrow(cause);
});

test.each(["[", " ", "\n", "a", "a.", "a:1", "- ", "`", "(1", "[a]", '{"a":', "[]", "\u001b]", "/*"])(
  "a long run of %j takes no time",
  (piece) => {
    const start = performance.now();
    orUndefined(() => read(piece.repeat(200_000)));
    orUndefined(() => read(`${piece.repeat(1000)}:1: x\n`.repeat(200)));

    expect(performance.now() - start).toBeLessThan(5000);
  },
);
