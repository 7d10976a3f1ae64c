/** Whether a command needs the network, so that its result and its time do not rest on the project's files alone. */
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, entriesOf } from "./data.ts";
import { type Command, exists, upFrom } from "./files.ts";
import { installs, matchesAny } from "./hazards.ts";
import { manifestOf } from "./packages.ts";
import { scriptsOf } from "./steps.ts";
import type { TracedCall } from "./trace.ts";

const FETCHERS = [
  /^(npm|pnpm|yarn|yarn npm|bun) (audit|outdated|view|info)( |$)/,
  /^(cargo (audit|deny|outdated)|govulncheck|pip-audit|safety|snyk|audit-ci|lychee|markdown-link-check|linkinator)( |$)/,
  /^(curl|wget) (?!.*(localhost|127\.0\.0\.1))/,
  /^(git (clone|fetch|pull|submodule update)|(docker|podman) pull)( |$)/,
];

/** A trace leaves out what only starts a program, so these are looked for in the text. */
const FETCHING_LAUNCHER =
  /^[^#\n]*?\b((pnpm|yarn) dlx|pnpx|uvx|uv tool run|pipx run|uv run [^\n&|;]*--with|go run [^\n&|;]*\w@[\w$])/m;
const NPX = /\b(?:npx|bunx|bun x|npm exec)((?: +-\S*)*) +([@\w][^\s"']*)/g;

/** The packages whose program has a name that theirs does not end with. */
const PACKAGE_OF = new Map([
  ["tsc", "typescript"],
  ["playwright", "@playwright/test"],
  ["ng", "@angular/cli"],
  ["run-s", "npm-run-all"],
  ["run-p", "npm-run-all"],
]);

export function fetches(command: Command, steps: readonly TracedCall[], files: ProjectFiles): boolean {
  if (steps.some((step) => installs(step) || matchesAny(FETCHERS, step))) return true;

  const texts = steps.flatMap((step) => scriptsOf(step, files).map((run) => ({ run, cwd: step.cwd })));
  return [command, ...texts].some(
    ({ run, cwd }) =>
      FETCHING_LAUNCHER.test(run) ||
      [...run.matchAll(NPX)].some(
        ([, options = "", program = ""]) =>
          !/--(no|no-install|offline)\b/.test(options) && !hasProgram(program, cwd, files),
      ),
  );
}

/** Whether a dependency brings a program, so that it is there once the project is installed. */
export function hasProgram(program: string, cwd: string, files: ProjectFiles): boolean {
  const names = [program, `${program}-cli`, PACKAGE_OF.get(program)];
  return upFrom(cwd).some((folder) => {
    const needs = ["dependencies", "devDependencies"].flatMap((table) =>
      entriesOf(at(manifestOf(files, folder), table)),
    );
    const isNeeded = needs.some(([name]) => names.includes(name) || name.endsWith(`/${program}`));
    return isNeeded || exists(files, within(folder, `node_modules/.bin/${program}`));
  });
}
