import fc from "fast-check";
import { expect, test } from "vitest";
import { redact } from "../text/secrets.ts";
import { compare } from "./compare.ts";
import { digest } from "./digest.ts";
import { carry, hunksBetween } from "./hunks.ts";
import { versionOf } from "./version.ts";

const version = (letters, sealed = false) => versionOf([...letters].map((letter) => `${letter}\n`).join(""), sealed);
const check = (before, from, to, after) =>
  compare({ kind: "lines", version: version(before), range: { from, to } }, after && version(after));

test.each([
  ["an edit elsewhere", "abcdef", 1, 3, "abcdXf", { status: "current", moved: 0 }],
  ["lines added above", "abcdef", 1, 3, "XYabcdef", { status: "current", moved: 2 }],
  ["a block moved past others", "abcdefghi", 1, 3, "defghiabc", { status: "current", moved: 6 }],
  ["an edit inside", "abcdef", 1, 3, "aXcdef", { status: "stale" }],
  ["an insertion inside", "abcdef", 1, 3, "abXcdef", { status: "stale" }],
  ["lines added after a range that ended the file", "abcdef", 4, 6, "abcdefX", { status: "stale" }],
  ["lines added above a whole file", "abc", 1, 3, "Xabc", { status: "stale" }],
  ["an edit to one of two equal blocks", "abcxyzabc", 1, 3, "aXcxyzabc", { status: "stale" }],
  ["a file that cannot be read", "abc", 1, 3, undefined, { status: "unknown" }],
])("%s", (_, before, from, to, after, expected) => {
  expect(check(before, from, to, after)).toMatchObject(expected);
});

test("lines called current, and lines carried over, have the same text, however many lines are equal", () => {
  const letters = fc.string({ unit: fc.constantFrom(..."abcd"), minLength: 1, maxLength: 14 });
  const property = fc.property(letters, letters, fc.nat(), fc.nat(), (before, after, start, length) => {
    const from = 1 + (start % before.length);
    const to = Math.min(before.length, from + (length % 5));
    const freshness = check(before, from, to, after);
    if (freshness.status === "current")
      expect(after.slice(from - 1 + freshness.moved, to + freshness.moved)).toBe(before.slice(from - 1, to));

    for (const piece of carry({ from, to }, hunksBetween(version(before), version(after)))) {
      expect(after.slice(piece.from - 1, piece.to)).toBe(
        before.slice(piece.from - 1 - piece.moved, piece.to - piece.moved),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("sealed lines compare with plain ones", () => {
  expect(hunksBetween(version("abc", true), version("aXc"))).toEqual([
    { oldStart: 2, removed: 1, newStart: 2, added: 1 },
  ]);
});

test("a digest tells apart leading zeros, order and length, and is the same for text and its bytes", () => {
  const texts = ["", "\0", "\0a", "a", "a\0", "ab", "ba", "é", "x".repeat(300_000), "x".repeat(300_001)];
  expect(new Set(texts.map(digest)).size).toBe(texts.length);
  expect(digest(Buffer.from("é"))).toBe(digest("é"));
});

test.each([
  [`curl -H "Authorization: Bearer ${"a1".repeat(12)}"`, 'curl -H "Authorization: Bearer [redacted]"'],
  [`use ghp_${"x".repeat(36)} here`, "use [redacted] here"],
  ["DB_PASSWORD=hunter22 make", "DB_PASSWORD=[redacted] make"],
  ["postgres://app:hunter22@db/app", "postgres://app:[redacted]@db/app"],
  ['const apiKey = "0123456789";', 'const apiKey = "[redacted]";'],
  ["-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\nrest", "[redacted]\n[redacted]\n[redacted]\nrest"],
  ["const token = readToken(); TOKEN=$TOKEN", "const token = readToken(); TOKEN=$TOKEN"],
])("redacts %j", (text, expected) => {
  expect(redact(text)).toBe(expected);
});
