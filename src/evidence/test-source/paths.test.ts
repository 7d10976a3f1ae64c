import { expect, test } from "vitest";
import { isTestPath, mayDeclareTests } from "./paths.ts";

test.each([
  ["src/a.test.ts", true, true],
  ["src/__tests__/a.jsx", true, true],
  ["src/a_test.ts", true, true],
  ["test/kit/a.ts", true, true],
  ["app/tests.py", true, true],
  ["conftest.py", true, true],
  ["a/a_test.go", true, true],
  ["tests/a.rs", true, true],
  ["a/testdata/in.txt", true, false],
  ["src/__snapshots__/a.test.ts.snap", true, false],
  ["src/test/java/SumTest.java", true, false],
  ["spec/a_spec.rb", true, false],
  ["src/lib.rs", false, true],
  ["src/latest.ts", false, false],
  ["src/contest/a.py", false, false],
  ["src/test-runners.ts", false, false],
  ["src/openapi-spec.ts", false, false],
  ["src/spec.ts", false, false],
  ["specs/login/plan.md", false, false],
])("%s: a test path %s, may declare tests %s", (path, isTest, mayDeclare) => {
  expect([isTestPath(path), mayDeclareTests(path)]).toEqual([isTest, mayDeclare]);
});
