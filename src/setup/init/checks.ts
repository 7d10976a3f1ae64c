import type { Config } from "../../config/config.ts";
import type { CheckEntry } from "../../config/schema.ts";
import { runsTests } from "../../evidence/checks/runs-tests.ts";
import { uncoveredByChecks } from "../../evidence/project/ci.ts";
import { proposeChecks } from "../../evidence/project/propose.ts";
import { inputsWithoutProse } from "../../evidence/project/prose.ts";
import { suitesIn } from "../../evidence/related/suite.ts";
import { filesOnDisk } from "../../tree/content.ts";

/** The checks that would suit a project, by its files. */
export function proposalFor(root: string): Record<string, CheckEntry> {
  const files = filesOnDisk(root);
  return Object.fromEntries(
    proposeChecks(files).map(({ name, run, cwd, also, when }) => [
      name,
      { run, cwd, also: also && [...also], inputs: inputsWithoutProse({ run, cwd: cwd ?? "" }, files), when },
    ]),
  );
}

/** The commands that CI runs, and that none of the config's checks covers. */
export function uncoveredIn(root: string, { checks }: Config): ReturnType<typeof uncoveredByChecks> {
  const commands = checks.flatMap(({ run, also, cwd }) => [run, ...also].map((each) => ({ run: each, cwd })));
  return uncoveredByChecks(filesOnDisk(root), commands);
}

/** The names of the checks at a stop that run tests, and can only run them all. */
export function withoutRelatedTests(root: string, { checks, sandbox }: Config): string[] {
  const files = filesOnDisk(root);
  return checks
    .filter((check) => check.when === "stop" && runsTests(check))
    .filter((check) => suitesIn(check, files, sandbox !== undefined).length === 0)
    .map(({ name }) => name);
}
