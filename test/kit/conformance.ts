import { describe, test } from "vitest";
import { ledgerScenarios } from "./scenarios.ts";
import { stopScenarios } from "./stop-scenarios.ts";

/** A case is skipped for an ability that the host declares it lacks, and its name then gives the reason. */
export function testFor(abilities) {
  return (name, needs, body) => {
    const lacking = needs.find((need) => abilities[need] !== true);
    return lacking ? test.skip(`${name} (${abilities[lacking]})`, body) : test(name, body);
  };
}

/** `start(files, options)` gives a repository with an agent at work in it. */
export function conformance(abilities, start) {
  describe("the ledger", () => ledgerScenarios(start, testFor(abilities)));
  describe("the checks", () => stopScenarios(start, testFor(abilities)));
}
