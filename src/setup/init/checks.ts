import type { Config } from "../../config/config.ts";
import type { CheckEntry } from "../../config/schema.ts";
import { uncoveredByChecks } from "../../evidence/project/ci.ts";
import { proposeChecks } from "../../evidence/project/propose.ts";
import { inputsWithoutProse } from "../../evidence/project/prose.ts";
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
