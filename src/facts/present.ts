import { compare } from "../basis/compare.ts";
import { failureOf } from "../evidence/checks/diagnosis.ts";
import { definitionOf, type Receipt } from "../evidence/checks/receipt.ts";
import { type Judge, judge, type Standing } from "../evidence/checks/standing.ts";
import { describe } from "../evidence/text.ts";
import { quote } from "../text/plain.ts";
import { scan } from "../tree/scan.ts";
import { testCommit } from "./commits.ts";
import type { Evidence, Fact } from "./fact.ts";
import { readInside } from "./files.ts";
import { lineTester } from "./lines.ts";
import { definitionOfProbe, freshReading, probeNamed } from "./probes.ts";
import { versionFinder } from "./recall.ts";
import { HOLDS, stale, type Tested, unknown } from "./state.ts";
import type { FactStore } from "./store.ts";

/** `reason` says what is the matter if the value has changed. */
function testValue(value: string, present: string, reason: string): Tested {
  const { status } = compare({ kind: "value", value }, present);
  return status === "current" ? HOLDS : { status, reason };
}

/** Holds evidence against the present. It looks at each thing once, only when asked, and runs no probe or check. */
export function evidenceTester(factStore: FactStore): (evidence: Evidence, fact: Fact) => Tested {
  const { repo } = factStore;
  const testLines = lineTester(factStore);
  const versionOf = versionFinder(factStore);
  const answers = new Map<string, Tested>();
  let checks: Judge | undefined;

  function test(evidence: Evidence, fact: Fact): Tested {
    switch (evidence.kind) {
      case "lines": {
        const { path, range, version } = evidence;
        const then = versionOf(path, version, fact);
        if (!then) return unknown(`it cites ${path} as another device had it, and that content is not here`);
        if (range && range.to > then.lines.length) return unknown(`it cites lines that ${path} did not have`);
        return testLines(path, range, then, fact.commit);
      }
      case "spec":
        return testSpec(factStore, evidence);
      case "check": {
        const check = repo.config.checks.find(({ name }) => name === evidence.name);
        if (!check) return unknown(`there is no check ${evidence.name} any more`);

        checks ??= judge(repo, scan(repo));
        return testCheck(checks.standingOf(check), evidence);
      }
      case "probe":
        return testProbe(factStore, evidence);
      case "commit":
        return testCommit(factStore, evidence.commit);
      case "person":
        return HOLDS;
    }
  }

  return (evidence, fact) => {
    const key = JSON.stringify([evidence, evidence.kind === "lines" && fact.commit]);
    const answer = answers.get(key) ?? test(evidence, fact);
    answers.set(key, answer);
    return answer;
  };
}

const DECLARATION = /^([ \t]*)[#*/"'<-]*[ \t]*version["'*]*[ \t]*[:=>][ \t"'*]*(\w[\w .+-]*)/gim;

/** The version that a spec declares, such as OpenAPI's `info.version`. Of several, the least indented counts. */
export function declaredVersion(text: string): string | undefined {
  const found = [...text.matchAll(DECLARATION)].sort((a, b) => (a[1]?.length ?? 0) - (b[1]?.length ?? 0));
  return found[0]?.[2]?.replace(/[ -]+$/, "") ?? /"version"\s*:\s*"([^"]+)"/.exec(text)?.[1];
}

function testSpec(factStore: FactStore, { path, declared }: Extract<Evidence, { kind: "spec" }>): Tested {
  const text = readInside(factStore, path)?.text;
  if (text === undefined) return unknown(`${path} cannot be read`);

  const now = declaredVersion(text);
  return testValue(
    declared,
    now ?? "",
    now ? `${path} is now version ${now}` : `${path} is gone, or declares no version`,
  );
}

/** Equal for two runs that pass, or that fail in the same way. */
export function resultOf(receipt: Receipt): string {
  return receipt.outcome === "passed" ? "passed" : failureOf(receipt);
}

function testCheck(standing: Standing, { name, definition, result }: Extract<Evidence, { kind: "check" }>): Tested {
  const { check, status, receipt } = standing;
  const reason = `check ${name}: ${describe(standing)}`;
  if (status === "unknown" || status === "blocked" || !receipt) return unknown(reason);
  if (definitionOf(check) !== definition) return stale(`the definition of check ${name} has changed`);
  return status === "stale" ? stale(reason) : testValue(result, resultOf(receipt), reason);
}

function testProbe(factStore: FactStore, { name, definition, digest }: Extract<Evidence, { kind: "probe" }>): Tested {
  const probe = probeNamed(factStore, name);
  if (!probe) return unknown(`the trusted config has no probe ${name}`);
  if (definitionOfProbe(probe) !== definition) return stale(`the definition of probe ${name} has changed`);

  const reading = freshReading(factStore, probe);
  if (!reading) return unknown(`probe ${name} has not been read within its ttl`);
  if ("failure" in reading) return unknown(`probe ${name} failed: ${reading.failure}`);
  return testValue(digest, reading.digest, `probe ${name} now gives ${quote(reading.output)}`);
}
