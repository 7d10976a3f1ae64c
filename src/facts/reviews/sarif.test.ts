import { expect, test } from "vitest";
import { readReview } from "./read.ts";

const result = (place = {}, fields = {}) => ({
  ruleId: "R1",
  message: { text: "Avoid {{x}}" },
  locations: [{ physicalLocation: { artifactLocation: { uri: "a.ts" }, region: { startLine: 3 }, ...place } }],
  ...fields,
});
const run = (results, fields = {}) => ({ tool: { driver: { name: "lint" } }, results, ...fields });
const read = (...runs) => readReview(Buffer.from(JSON.stringify({ version: "2.1.0", runs })));
const only = (each, fields = {}) => read(run([each], fields)).remarks[0];

test("every run gives its results", () => {
  const remark = { path: "a.ts", lines: { from: 3, to: 3 }, text: "Avoid {{x}}", author: "lint R1" };

  expect(read(run([result()]), run([]), run([result()]))).toEqual({
    format: "sarif",
    remarks: [remark, remark],
    skipped: [],
  });
});

const originalUriBaseIds = {
  ROOT: { uri: "file:///ci/repo/" },
  SRC: { uri: "src/", uriBaseId: "ROOT" },
  LOOP: { uriBaseId: "LOOP" },
};

test.each([
  [{ uri: "./a%20b.ts", uriBaseId: "%SRCROOT%" }, "a b.ts"],
  [{ uri: "100%.ts" }, "100%.ts"],
  [{ uri: "a.ts", uriBaseId: "SRC" }, "/ci/repo/src/a.ts"],
  [{ uri: "file:///C%3A/repo/a.ts", uriBaseId: "SRC" }, "C:/repo/a.ts"],
  [{ index: 0 }, "lib/b.ts"],
  [{ index: 1 }, undefined],
  [{ uri: "a.ts", uriBaseId: "LOOP" }, undefined],
  [{ uri: "https://example.com/a.ts" }, undefined],
])("%j names %s", (artifactLocation, path) => {
  const artifacts = [{ location: { uri: "lib\\b.ts" } }];

  expect(only(result({ artifactLocation }), { originalUriBaseIds, artifacts })?.path).toBe(path);
});

test("provenance gives the root and the commit", () => {
  const versionControlProvenance = [{ revisionId: "ABC1234", mappedTo: { uriBaseId: "ROOT" } }];
  const found = result({ artifactLocation: { uri: "a.ts", uriBaseId: "SRC" } });

  expect(only(found, { originalUriBaseIds, versionControlProvenance })).toMatchObject({
    path: "src/a.ts",
    commit: "abc1234",
  });
});

test("a message is looked up by its id and filled in", () => {
  const rules = [{ id: "R1", messageStrings: { m: { text: "{1} {{hides}} {0}" } } }];
  const found = result({}, { message: { id: "m", arguments: ["{1}", "b"] } });

  expect(only(found, { tool: { driver: { rules } } }).text).toBe("b {hides} {1}");
});

test.each([
  [{ region: { startLine: 3, endLine: 4, snippet: { text: "a\r\nb\r\n" } } }, 4, ["a", "b"]],
  [{ region: { startLine: 3, endLine: 4, endColumn: 1, snippet: { text: "a\n" } } }, 3, ["a"]],
  [{ region: { startLine: 3, endColumn: 2, snippet: { text: "a" } } }, 3, undefined],
  [{ region: { startLine: 3, startColumn: 2, snippet: { text: "a" } } }, 3, undefined],
  [{ contextRegion: { startLine: 2, endLine: 4, snippet: { text: "a\nb\nc" } } }, 3, ["b"]],
])("only whole lines are quoted of %j", (place, to, quoted) => {
  expect(only(result(place))).toMatchObject({ lines: { from: 3, to }, quoted });
});

test("results that are no findings are skipped, and a refused suppression hides nothing", () => {
  const none = [
    { kind: "pass" },
    { baselineState: "absent" },
    { suppressions: [{}] },
    { locations: [] },
    { message: 1 },
  ];
  const review = read(run([...none, { suppressions: [{ status: "rejected" }] }].map((fields) => result({}, fields))));

  expect(review.skipped.map(({ where }) => where)).toEqual(none.map((_, index) => `result ${index + 1}`));
  expect(review.remarks).toHaveLength(1);
});

test("a fingerprint is a key only if it tells results apart", () => {
  const results = ["x", "y", "y", "requires login"].map((v1) => result({}, { fingerprints: { v1 } }));

  expect(read(run(results)).remarks.map(({ key }) => key)).toEqual([
    expect.any(String),
    undefined,
    undefined,
    undefined,
  ]);
});

test("a line number in quotes is read", () => {
  expect(only(result({ region: { startLine: "3" } }))).toEqual(only(result()));
});

test("a run that failed is named", () => {
  const runs = [true, false].map((executionSuccessful) => ({ invocations: [{ executionSuccessful }], results: [] }));
  const erring = { invocations: [{ toolExecutionNotifications: [{ level: "error" }] }], results: [] };

  expect(readReview(Buffer.from(JSON.stringify({ runs: [...runs, erring] }))).skipped).toEqual([
    { where: "the rest of run 2", reason: "the tool failed, so results may be missing" },
    { where: "the rest of run 3", reason: "the tool failed, so results may be missing" },
  ]);
});
