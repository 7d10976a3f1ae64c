import { expect, test } from "vitest";
import { readRequest } from "./read.ts";

const CHECKS = [
  { name: "test", run: "npm test", also: ["npx vitest run"] },
  { name: "lint", run: "npm run lint", also: [] },
];
const FENCE = "```";

const read = (text: string | Buffer) => readRequest({ name: "task.md", bytes: Buffer.from(text) }, CHECKS);
const criteria = (body: string) => read(`Fix it\n\n## Acceptance criteria\n${body}`).criteria;

const WHOLE = `# Retry uploads

## Goal
Uploads survive a 503.

## Relevant files
- src/upload.ts

## Constraints
- No new dependencies

## Before implementation
- Read the tests

## Acceptance criteria
- [ ] Retries three times (check: test)
- [x] 日志清楚

## Before completion
- Update the docs

## Scope
- \`src/**\`

## Rollout
Next week.
`;

test.each([
  ["UTF-8", WHOLE],
  ["CRLF and a BOM", `\ufeff${WHOLE.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${WHOLE}`, "utf16le")],
  ["an indent", WHOLE.replace(/^/gm, "    ")],
  ["trailing spaces", WHOLE.replace(/$/gm, "  ")],
  ["no-break spaces", WHOLE.replaceAll(" ", "\u00a0")],
  ["colour codes", WHOLE.replace(/^.+/gm, "\u001b[32m$&\u001b[0m")],
  ["no blank lines", WHOLE.replaceAll("\n\n", "\n")],
  ["bold headings", WHOLE.replace(/^#+ (.*)/gm, "**$1**")],
  ["underlined headings", WHOLE.replace(/^#+ (.*)/gm, "$1\n---")],
])("reads a whole task with %s", (_, text) => {
  expect(read(text)).toEqual({
    title: "Retry uploads",
    goal: "Uploads survive a 503.",
    files: ["src/upload.ts"],
    constraints: ["No new dependencies"],
    beforeImplementation: ["Read the tests"],
    criteria: [
      { id: "c1", text: "Retries three times", checks: ["test"] },
      { id: "c2", text: "日志清楚", checks: [] },
    ],
    beforeCompletion: ["Update the docs"],
    scope: ["src/**"],
    sections: [{ heading: "Rollout", body: "Next week." }],
  });
});

test.each([
  "###### ACCEPTANCE CRITERIA ##\n",
  "##Acceptance-criteria\n",
  "Done when\n===\n",
  "**Definition of Done:**\n",
  "**AC**: ",
  "**AC:** ",
  "success criteria: ",
  "Acceptance criteria\n",
  "## 3. ✅ Acceptance criteria (required)\n",
  "## :white_check_mark: Acceptance criteria\n",
  "## 5️⃣ AC\n",
  "3. Acceptance criteria\n",
  "三、验收标准\n",
  "【验收标准】",
  "驗收標準：",
  "## 验收标准 Acceptance Criteria\n",
  "## Acceptance criteria / 验收标准\n",
  "## 验收标准（Acceptance Criteria）\n",
])("reads the heading %j", (heading) => {
  expect(read(`Fix it\n\n${heading}Works`)).toMatchObject({
    goal: "Fix it",
    criteria: [{ text: "Works" }],
    sections: [],
  });
});

test.each([
  ["- a\n* b\n+ c\n• d\n1. e\n2) f\n3、g\n[x] h\n- [ ]", [..."abcdefgh"]],
  ["- a\n  b\nc\n- d", ["a b c", "d"]],
  ["- a\n  - b\n\t- c\n- d", ["a\n  - b\n\t- c", "d"]],
  [`- a\n${FENCE}\n- b\n## Goal\n${FENCE}\n- c`, [`a\n${FENCE}\n- b\n## Goal\n${FENCE}`, "c"]],
  ["| What | Why |\n|---|---|\n| a | b |\n| c | d |", ["a | b", "c | d"]],
  ["One\nTwo,\nand more\n\nThree", ["One", "Two, and more", "Three"]],
  ["All of these:\nOne\nTwo", ["One", "Two"]],
  ["All of these:\n  - a\n  - b\n\n---", ["a", "b"]],
  ["### Server\n- a\n**Client**\nb\n## Notes\n- c\n## AC\n- d", ["a", "b", "d"]],
  ["- a\n\nFiles: a.ts\n- b", ["a", "b"]],
  ["1. Works\n\n2. Description: is shown", ["Works", "Description: is shown"]],
  ["<!--\n## Goal\n- a\n-->\n- b <!-- c -->\n- `<!--` stays", ["b", "`<!--` stays"]],
  ["- a\n<!-- one\n\ntwo -->\nb", ["a b"]],
  ["- <!-- one\n\n- two -->\n- a <!-- b --> c <!-- d -->", ["a  c"]],
  [`- ${FENCE}\n  ## Goal\n  ${FENCE}\n- b`, [`${FENCE}\n  ## Goal\n  ${FENCE}`, "b"]],
  [`- a\n${FENCE}\n- ${FENCE}\n<!-- b -->\n${FENCE}\n- c`, [`a\n${FENCE}\n- ${FENCE}\n<!-- b -->\n${FENCE}`, "c"]],
  ["- a <!-- such as:\n\n- b\n-->\n- c", ["a", "c"]],
  [`- a <!-- run\n${FENCE}\n-->\n- b`, ["a", "b"]],
  ["- The ` key\n- `<!--` stays\n- `-->` too", ["The ` key", "`<!--` stays", "`-->` too"]],
  ["- The ` key <!-- hint -->\n- Run `a`", ["The ` key", "Run `a`"]],
  ["1. a\n  - b\n2. c", ["a\n  - b", "c"]],
  ["1.重试\n2.Logs\n\nFast (check: test)\n\nThanks", ["重试", "Logs", "Fast"]],
  ["_No response_", []],
  ["- None\n- N/A\n- 无", []],
])("reads the items of %j", (body, texts) => {
  expect(criteria(body).map(({ text }) => text)).toEqual(texts);
});

test.each([
  ["Fix the retry bug", { title: "Fix the retry bug", goal: "Fix the retry bug", criteria: [] }],
  ["# Fix C#", { title: "Fix C#", goal: "Fix C#" }],
  ["#12 is back. Fix it.", { title: "#12 is back", goal: "#12 is back. Fix it." }],
  ["# Files: upload fails", { title: "Files: upload fails", files: [] }],
  ["Title: T\nGoal: G", { title: "T", goal: "G" }],
  ["# T\nIntro\n## Goal\nG\n### Why\nW", { title: "T", goal: "Intro\n\nG\n### Why\nW" }],
  ["## Background\nB\n## Goal\nG", { title: "G", sections: [{ heading: "Background", body: "B" }] }],
  ["## Context\nB\n## AC\n- a", { goal: "B", sections: [] }],
  ["---\ntitle: Fix: #12\n---\nG", { title: "Fix: #12", goal: "G", sections: [] }],
  ["---\ntitle: >\n  A\n  B\nlabels: x\n---", { title: "A B", sections: [{ body: "labels: x" }] }],
  ['---\ntitle: "T"\n---\n# Other\nG', { title: "T", goal: "Other\n\nG" }],
  [`# ${"a".repeat(70)}😀b\nG`, { title: `${"a".repeat(70)}…`, goal: `${"a".repeat(70)}😀b\n\nG` }],
  ["G\nAC:\n- a\nNotes:\n- b", { criteria: [{ text: "a" }], sections: [{ heading: "Notes", body: "- b" }] }],
  ["G\n**AC**\n**Server**\n- a\n**Client**\n- b\n**Notes**\n- c", { criteria: [{ text: "a" }, { text: "b" }] }],
  ['G\n<img src="a.png">\n## AC\n- a', { criteria: [{ text: "a" }] }],
  ["G\n## Constraints\nDo not:\n- a", { constraints: ["a"], sections: [{ body: "Do not:\n- a" }] }],
  ["G\n## Files (read only)\n- a", { files: ["a"], sections: [{ heading: "Files (read only)" }] }],
  [`G \ufffd <!-- open\n${FENCE}\nlog`, { goal: `G \ufffd <!-- open\n${FENCE}\nlog` }],
])("finds title, goal and sections in %j", (text, request) => {
  expect(read(text)).toMatchObject(request);
});

test.each([
  ["Works (check: test)", ["test"]],
  ["Works [Check: `TEST`]", ["test"]],
  ["Works (checks: lint, test)", ["lint", "test"]],
  ["Works (check: npm test)", ["test"]],
  ["Works **(check: test)**", ["test"]],
  ["Works check: test", ["test"]],
  ["Works - check:test", ["test"]],
  ["Works `check: test`", ["test"]],
  ["Works, check: `test`.", ["test"]],
  ["Works\n  - check: test", ["test"]],
  ["Works（检查：test）", ["test"]],
])("takes the marker out of %j", (text, checks) => {
  expect(criteria(`- ${text}`)).toEqual([{ id: "c1", text: "Works", checks }]);
});

test.each([
  ["check: test", ["test"]],
  ["`npm test` passes", ["test"]],
  ["npm test 通过", ["test"]],
  ["npx vitest run passes.", ["test"]],
  ["`holdstrue check test` passes", ["test"]],
  ["`lint` and `test` pass", ["lint", "test"]],
  ["test passes", []],
  ["`npm test` passes and covers the retry", []],
  ["The new case in `npm test` passes", []],
  ["`npm test` passes\n  - with a new case", []],
  ["Works\n  - a (check: test)\n  - b", []],
  ["Check: the output is sorted", []],
  ["type check: no errors in src", []],
  ["Works. Check: manually", []],
  ["Health check: OK", []],
  ["类型检查：通过", []],
  ["CI calls npm run check:types", []],
  ["The `(check: name)` form is documented", []],
])("keeps the text of %j", (text, checks) => {
  expect(criteria(`- ${text}`)).toEqual([{ id: "c1", text, checks }]);
});

test.each([
  ["- `src/**`\n- !src/gen/\n- Makefile", ["src/**", "!src/gen/", "Makefile"]],
  ["**/api/**\nsrc\\a.ts, *.{ts,js}", ["**/api/**", "src/a.ts", "*.{ts,js}"]],
  [`${FENCE}\nsrc/\n${FENCE}`, ["src/"]],
  ["- src/\n- the parser", []],
  ["- CI/CD", []],
  ["Leave alone:\n- src/", []],
])("reads the scope %j, or keeps it as a section", (body, scope) => {
  const sections = scope.length > 0 ? [] : [{ heading: "Scope", body }];
  expect(read(`G\n## Scope\n${body}`)).toMatchObject({ scope, sections });
});

test.each([
  ["a full-width space after the hashes", "##\u3000"],
  ["a full-width space before them", "\u3000## "],
  ["an em space after them", "##\u2003"],
  ["a byte-order mark before them", "\ufeff## "],
])("reads a heading with %s", (_, marks) => {
  const request = read(`G\n\n${marks}验收标准\n\n- a\n\n${marks}Scope\n\n- src/`);
  expect(request).toMatchObject({ goal: "G", criteria: [{ text: "a" }], scope: ["src/"] });
});

test("a section in a comment that starts in mid-line is not read", () => {
  const request = read("G <!-- dropped:\n\n## Scope\n\n- lib/\n\n## AC\n- a\n-->");
  expect(request).toMatchObject({ goal: "G", criteria: [], scope: [], sections: [] });
});

test("a comment may start on a heading's line and end below it", () => {
  const request = read("G\n\n## AC <!-- such as:\n- a\n-->\n- b");
  expect(request.criteria).toEqual([{ id: "c1", text: "b", checks: [] }]);
});

test.each([
  [/^task.md:1: the task is empty/, " \n"],
  [/^task.md:1: the task has no goal/, "## Goal\n<!-- what? -->\n## AC\n- a"],
  [/^task.md:3: unknown check "tset". Did you mean "test"\?$/, "G\nAC:\n- a (check: tset)"],
  [/^task.md:4: unknown check "deploy". The checks are test, lint.$/, "G\nAC:\n- a\n  - check: deploy"],
  [/^task.md:2: this code block is not closed, and hides "## AC"/, `G\n${FENCE}\n## AC`],
  [/^task.md:2: this code block is not closed/, `G\n${FENCE}js\n## AC\n${FENCE}sh\na\n${FENCE}`],
  [/^task.md:2: this code block is not closed/, `G\n${FENCE}\nlog\n${FENCE} <!-- end -->\n## AC\n- a`],
  [/^task.md:1: this comment is not closed/, "G <!-- a\n\n## AC\n- b"],
  [/^task.md:2: this comment is not closed/, "G\n<!-- a\n## AC"],
  [/^task.md:2: this comment is not closed/, "G\n<!-- a\n## AC\n<!-- b -->\n- c"],
  [/^task.md:1: this comment is not closed/, "G <!-- a\n\n## AC <!-- one a line -->\n- b"],
  [/^task.md:2: .* UTF-8/, Buffer.from("G\ncafé", "latin1")],
  [/^task.md:1: this is binary/, "PK\0\0"],
  [/^task.md:1: the task is over 256 KB/, "a".repeat(256 * 1024 + 1)],
  [/^task.md:203: there are more than 200 criteria/, `G\nAC:\n${"- a\n".repeat(201)}`],
])("refuses with %s", (message, text) => {
  expect(() => read(text)).toThrow(message);
});

test.each([" ", "#", "*", "`", "- ", "|-", "(check:", " check: a", "<!--"])(
  "reads a 250 KB line of %j quickly",
  (unit) => {
    const long = unit.repeat(250_000 / unit.length);
    const start = performance.now();
    for (const before of ["", "# a", "G\n## AC\n- a", "G\n## Scope\n"]) read(`${before}${long}x y`);
    expect(performance.now() - start).toBeLessThan(10_000);
  },
);

test("reads 200 KB of short lines with code spans quickly", () => {
  const start = performance.now();
  const { goal } = read(`# T\n<!-- x -->\n${"- a `b` c\n".repeat(20_000)}`);

  expect(performance.now() - start).toBeLessThan(2_000);
  expect(goal.split("\n")).toHaveLength(20_000);
});
