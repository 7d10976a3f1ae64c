import type { Config } from "../../config/config.ts";
import type { CheckEntry } from "../../config/schema.ts";
import { uncoveredByChecks } from "../../evidence/project/ci.ts";
import { proposeChecks } from "../../evidence/project/propose.ts";
import { proseInputsIn } from "../../evidence/project/prose-inputs.ts";
import { filesOnDisk } from "../../tree/content.ts";

/** The checks that would suit a project, by its files. */
export function proposalFor(root: string): Record<string, CheckEntry> {
  const proposals = proposeChecks(filesOnDisk(root));
  if (proposals.length === 0) return {};

  const inputsOf = proseInputsIn(root);
  const orNone = (items: readonly string[] = []) => (items.length > 0 ? [...items] : undefined);
  return Object.fromEntries(
    proposals.map(({ name, run, cwd = "", also, when }) => [
      name,
      { run, cwd: cwd || undefined, also: orNone(also), inputs: orNone(inputsOf({ run, cwd })), when },
    ]),
  );
}

/** The commands that CI runs, and that none of the config's checks covers. */
export function uncoveredIn(root: string, { checks }: Config): ReturnType<typeof uncoveredByChecks> {
  const commands = checks.flatMap(({ run, also, cwd }) => [run, ...also].map((each) => ({ run: each, cwd })));
  return uncoveredByChecks(filesOnDisk(root), commands);
}
