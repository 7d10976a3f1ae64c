/** Whether a command needs the network, so that its result and its time do not rest on the project's files alone. */
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, entriesOf } from "./data.ts";
import { exists, upFrom } from "./files.ts";
import { installs, matchesAny } from "./hazards.ts";
import { manifestOf } from "./packages.ts";
import type { TracedCall } from "./trace.ts";

const FETCHERS = [
  /^(npm|pnpm|yarn|yarn npm|bun) (audit|outdated|view|info)( |$)/,
  /^(cargo (audit|deny|outdated)|govulncheck|pip-audit|safety|snyk|audit-ci|lychee|markdown-link-check|linkinator)( |$)/,
  /^(curl|wget) (?!.*(localhost|127\.0\.0\.1))/,
  /^(git (clone|fetch|pull|submodule update)|(docker|podman) pull)( |$)/,
];

/** Launchers, which only a step's `written` words still have. */
const FETCHING_LAUNCHER = /(^| )((pnpm|yarn) dlx|pnpx|uvx|uv tool run|pipx run|uv run .*--with|go run .*\w@[\w$])/;
const NPX = /(?:^| )(?:npx|bunx|bun x|npm exec)((?: -\S*)*) ([@\w]\S*)/;

/** The packages whose program has a name that theirs does not end with. */
const PACKAGE_OF = new Map([
  ["tsc", "typescript"],
  ["playwright", "@playwright/test"],
  ["ng", "@angular/cli"],
  ["run-s", "npm-run-all"],
  ["run-p", "npm-run-all"],
]);

export function fetches(step: TracedCall, files: ProjectFiles): boolean {
  const whole = { ...step, argv: step.written };
  if (installs(step) || matchesAny(FETCHERS, step) || matchesAny([FETCHING_LAUNCHER], whole)) return true;
  if (!matchesAny([NPX], whole)) return false;

  const [, options = "", program = ""] = NPX.exec(step.written.join(" ")) ?? [];
  return !/--(no|no-install|offline)\b/.test(options) && !hasProgram(program, step.cwd, files);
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
