/** What agents read in AGENTS.md. It rests only on files that a clone has, so it is the same on every machine. */

import { CONFIG_FILE } from "../../config/config.ts";
import { validateConfig } from "../../config/validate.ts";
import { type ProposedCheck, proposeChecks } from "../../evidence/project/propose.ts";
import { plain } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { KNOWLEDGE_FILE, type Knowledge, type KnownService } from "../root.ts";

const MAX_SERVICES = 8;
const MAX_FOLDERS = 3;
const MAX_CHECKS = 6;
const MAX_COMMAND = 100;

export function blockText(files: ProjectFiles, { services }: Knowledge): string {
  const checks = checksOf(files);
  return [
    "<!-- `holdstrue map` rewrites this block. Put your own text outside it. -->",
    "",
    "## Where to look",
    "",
    ...firstOf(services.map(serviceLine), MAX_SERVICES),
    `- ${code(KNOWLEDGE_FILE)} lists the services, each use case's entry points, and the contracts that others rely on.`,
    "- Before a change, run `holdstrue slice SYMBOL` (or `FILE:LINE`) to see what it affects and what decides it.",
    "",
    "## How to test",
    "",
    ...firstOf(checks.map(checkLine), MAX_CHECKS),
    checks.length > 0
      ? "- `holdstrue check` runs the checks that have not passed on the files as they are now."
      : `- No checks are named yet. They go in ${code(CONFIG_FILE)}, and \`holdstrue check\` runs them.`,
    "",
    "## What still holds",
    "",
    "- What you read holds until those lines change. If you are told that they did, keep that change.",
    "- A passed check holds until its files change. The work is done only when the checks pass after the last edit.",
    "- Take a note, a summary or an entry with `confirmed: false` as a lead. Verify it in the code before you rely on it.",
    "- Never weaken a test or a check to make it pass.",
  ].join("\n");
}

/** Those of the shared config or, if it names none, those that `init` would propose. One person's own do not count. */
function checksOf(files: ProjectFiles): readonly ProposedCheck[] {
  const validated = validateConfig([{ name: CONFIG_FILE, bytes: Buffer.from(files.read(CONFIG_FILE) ?? "") }]);
  if ("problem" in validated) throw new Error(validated.problem);

  const { checks } = validated.config;
  return checks.length > 0 ? checks.filter(({ when }) => when !== "manual") : proposeChecks(files);
}

function serviceLine({ name, folders }: KnownService): string {
  const more = folders.length > MAX_FOLDERS ? " and more" : "";
  const places = folders.slice(0, MAX_FOLDERS).map(code).join(", ");
  return `- Service ${code(name)}${places === "" ? "" : ` is in ${places}${more}`}.`;
}

function checkLine({ name, run, cwd }: ProposedCheck): string {
  const command = run.trim();
  const canShow = plain(redact(command), MAX_COMMAND) === command;
  return canShow ? `- ${code(command)}${cwd ? ` in ${code(cwd)}` : ""}` : `- ${code(`holdstrue check ${name}`)}`;
}

function firstOf(lines: readonly string[], limit: number): readonly string[] {
  return lines.length > limit ? [...lines.slice(0, limit - 1), `- And ${lines.length - limit + 1} more.`] : lines;
}

/** A code span, out of which no text can break. */
function code(text: string): string {
  const line = plain(text);
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  const padding = /^`|`$/.test(line) ? " " : "";
  return fence + padding + line + padding + fence;
}
