import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ONE, TWO } from "../../test/vectors/reference.ts";
import { keyPath, signerAt } from "./device.ts";
import { decideOn, deviceIn, doubtAbout, keyListPath, listedKeys, writtenKey } from "./keys.ts";

function newHome() {
  const home = mkdtempSync(join(tmpdir(), "holdstrue-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

test("a key is doubted until it is trusted, and again once it is revoked", () => {
  const home = newHome();
  const both = [ONE.device, TWO.device];
  decideOn(home, ONE.device, "trusted", "laptop");
  expect(doubtAbout(both, home)).toContain(`\`holdstrue key trust ed25519:${TWO.device}\``);
  expect(() => decideOn(home, TWO.device, "trusted", "laptop")).toThrow("is the name of");

  decideOn(home, TWO.device, "trusted");
  expect(doubtAbout(both, home)).toBeUndefined();

  decideOn(home, ONE.device, "revoked");
  expect(doubtAbout(both, home)).toMatch(/"laptop".*revoked/);
  expect(existsSync(keyPath(home))).toBe(false);
});

test("this device's key is trusted unless it is revoked", () => {
  const home = newHome();
  const { device } = signerAt(home);
  expect(doubtAbout([device], home)).toBeUndefined();

  decideOn(home, device, "revoked");
  expect(doubtAbout([device], home)).toContain("revoked");
});

test("a key has one spelling, and its written form is no flag", () => {
  const device = `-${"A".repeat(42)}`;

  expect(writtenKey(device)).toMatch(/^\w/);
  expect([writtenKey(device), ` ${device}\n`].map(deviceIn)).toEqual([device, device]);
  expect([`-${"A".repeat(41)}B`, `${device}=`, "laptop"].map(deviceIn)).toEqual([undefined, undefined, undefined]);
});

test.each([
  ['{"version":1,"dev', "keys.jsonl:2: this line is damaged"],
  ['{"version":2}\n', "Upgrade holdstrue"],
])("a list that ends in %j is neither believed nor written to", (line, cause) => {
  const home = newHome();
  decideOn(home, ONE.device, "trusted");
  appendFileSync(keyListPath(home), line);
  const before = readFileSync(keyListPath(home), "utf8");

  expect(() => doubtAbout([ONE.device], home)).toThrow(cause);
  expect(() => decideOn(home, TWO.device, "trusted")).toThrow(cause);
  expect(readFileSync(keyListPath(home), "utf8")).toBe(before);
});

test("a list whose last line an editor left open goes on", () => {
  const home = newHome();
  decideOn(home, ONE.device, "trusted");
  writeFileSync(keyListPath(home), readFileSync(keyListPath(home), "utf8").trim());
  decideOn(home, TWO.device, "revoked");

  expect(listedKeys(home).map(({ trust }) => trust)).toEqual(["trusted", "revoked"]);
});
