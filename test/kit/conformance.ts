import { describe, test } from "vitest";
import { ledgerScenarios } from "./scenarios.ts";
import { stopScenarios } from "./stop-scenarios.ts";

/**
 * A case is skipped for an ability that the host declares it lacks, and its name then gives the reason. With
 * HALF_OF_CASES set, a host that has a `side` plays only the even or the odd ones.
 */
export function testFor(abilities, side = undefined) {
  let count = 0;
  return (name, needs, body) => {
    const lacking = needs.find((need) => abilities[need] !== true);
    if (lacking) return test.skip(`${name} (${abilities[lacking]})`, body);

    const isOthers = process.env.HALF_OF_CASES && side && (count++ % 2 === 0) !== (side === "even");
    return isOthers ? undefined : test(name, body);
  };
}

/** `start(files, options)` gives a repository with an agent at work in it. */
export function conformance(abilities, start, side = undefined) {
  describe("the ledger", () => ledgerScenarios(start, testFor(abilities, side)));
  describe("the checks", () => stopScenarios(start, testFor(abilities, side)));
}
