import { expect, test } from "vitest";
import { readReview } from "./read.ts";

const SEEN = "a".repeat(40);
const LATEST = "b".repeat(40);
const HUNK = "@@ -5,4 +10,5 @@ f()\n one\n-old\n+two\r\n+three\n four";
const comment = (fields = {}) => ({
  id: 12,
  path: "src/a.ts",
  body: "Why?\r\n",
  user: { login: "ada" },
  diff_hunk: HUNK,
  side: "RIGHT",
  commit_id: LATEST,
  line: 40,
  original_commit_id: SEEN,
  original_line: 13,
  ...fields,
});
const readText = (text) => readReview(Buffer.from(text));
const read = (value) => readText(JSON.stringify(value));

test("a comment is on the lines and the commit that the reviewer saw", () => {
  const lines = { from: 13, to: 13 };
  const quote = { quoted: ["four"], above: ["one", "two", "three"], heading: "three" };
  expect(read([comment()])).toEqual({
    format: "github",
    remarks: [{ path: "src/a.ts", lines, text: "Why?\r\n", commit: SEEN, ...quote, author: "ada", key: "12" }],
    skipped: [],
  });
});

test.each([
  ["a range", { original_start_line: 10 }, 10, 13, ["one", "two", "three", "four"], SEEN],
  ["a range that starts above its hunk", { original_start_line: 2 }, 2, 13, undefined, SEEN],
  [
    "a range from a removed line",
    { original_start_line: 6, start_side: "LEFT" },
    11,
    13,
    ["two", "three", "four"],
    SEEN,
  ],
  ["an outdated comment", { line: null, user: null }, 13, 13, ["four"], SEEN],
  ["context on the left", { side: "LEFT", original_line: 7 }, 13, 13, ["four"], SEEN],
  ["a comment with only a hunk", { line: null, original_line: null }, 13, 13, ["four"], SEEN],
  ["a comment with only its latest line", { original_line: undefined, line: 12 }, 13, 13, ["four"], SEEN],
  ["the same with no hunk", { original_line: undefined, line: 12, diff_hunk: null }, 12, 12, undefined, LATEST],
  ["a number that is not its hunk's last", { original_line: 11 }, 13, 13, ["four"], SEEN],
  ["a range from another diff", { original_start_line: 70, original_line: 71 }, 12, 13, ["three", "four"], SEEN],
  ["a line in a whole hunk", { diff_hunk: `${HUNK}\n five`, original_line: 11 }, 11, 11, ["two"], SEEN],
])("%s finds its lines", (_, fields, from, to, quoted, commit) => {
  const [remark] = read([comment(fields)]).remarks;

  expect([remark.lines, remark.quoted, remark.commit]).toEqual([{ from, to }, quoted, commit]);
});

test("a comment on a file has no lines", () => {
  const [remark] = read([comment({ subject_type: "file", original_line: 1 })]).remarks;

  expect([remark.lines, remark.commit]).toEqual([undefined, SEEN]);
});

test.each([
  [{ in_reply_to_id: 3 }, "reply"],
  [{ side: "LEFT", original_line: 6, diff_hunk: "@@ -5,4 +10,5 @@\n one\n-old" }, "removes"],
  [{ side: "LEFT", diff_hunk: null }, "old side"],
  [{ original_line: "many" }, "original_line"],
  [{ body: " " }, "no text"],
])("a comment with %j is skipped", (fields, reason) => {
  expect(read([comment(fields)]).skipped).toEqual([{ where: "comment 12", reason: expect.stringContaining(reason) }]);
});

test("pages, slurped pages and one object a line give the same review", () => {
  const [a, b] = [comment({ body: "][ }{" }), comment({ id: 13 })].map((each) => JSON.stringify(each));

  for (const text of [`[${a}][${b}][]`, `[[${a}],[${b}]]`, `${a}\n${b}\n`, `// saved\n[${a},${b},]`]) {
    expect(readText(text)).toEqual(readText(`[${a},${b}]`));
  }
});

test("a GraphQL thread gives what REST gives", () => {
  const first = {
    databaseId: 12,
    body: "Why?\r\n",
    author: { login: "ada" },
    diffHunk: HUNK,
    originalCommit: { oid: SEEN },
  };
  const thread = { path: "src/a.ts", originalLine: 13, comments: { nodes: [first, { databaseId: 13, body: "Done" }] } };
  const answer = (nodes) => ({ data: { repository: { pullRequest: { reviewThreads: { nodes } } } } });

  expect(read(answer([thread]))).toEqual(read([comment(), comment({ id: 13, in_reply_to_id: 12 })]));
  expect(read(thread)).toEqual(read(answer([thread])));
  expect(read(answer([])).remarks).toEqual([]);
});

test("a thread says whether it is resolved, and what GitHub has left out is named", () => {
  const thread = (isResolved) => ({ isResolved, path: "a", line: 1, comments: { nodes: [{ id: "x", body: "Why?" }] } });
  const page = (hasNextPage, ...nodes) => ({ data: { reviewThreads: { pageInfo: { hasNextPage }, nodes } } });
  const skipped = (...pages) => read(pages).skipped.map(({ where, reason }) => `${where}: ${reason}`);

  const { remarks } = read([page(true, thread(true)), page(false, thread(false))]);
  expect(remarks.map(({ isResolved }) => isResolved)).toEqual([true, false]);
  expect(skipped(page(true, thread(true)), page(false))).toEqual([]);
  expect(skipped({ reviewThreads: { totalCount: 3, nodes: [thread(false)] } })).toEqual([
    expect.stringContaining("2 of 3 threads: "),
  ]);
  expect(skipped(page(true, thread(false)), page(true))).toEqual([expect.stringContaining("the next pages: ")]);
  expect(skipped({ ...page(false), errors: [{ message: "Slow" }] })).toEqual([expect.stringContaining('"Slow"')]);
});
