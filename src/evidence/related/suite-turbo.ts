/** What turbo does for a package's script, beyond starting it. */
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { type ProgramCall, UNSET, type Variables } from "../project/calls.ts";
import { at, entriesOf, readData, textsOf } from "../project/data.ts";
import { matches } from "../project/files.ts";
import { workspaceOf } from "../project/packages.ts";
import { named } from "./runners/arguments.ts";
import type { ExactCall } from "./suite-launch.ts";

/** What turbo passes on undeclared: the system's variables, and the public ones of frameworks. */
const ALWAYS_PASSED = named(`PATH HOME USER SHELL PWD TZ LANG CI TERM COLORTERM (NO|FORCE)_COLOR TE?MP TMPDIR DISPLAY
  XAUTHORITY NODE NODE_(OPTIONS|EXTRA_CA_CERTS) (LD|DYLD_FALLBACK)_LIBRARY_PATH XDG_(RUNTIME_DIR|DATA_HOME) (COREPACK|PNPM)_HOME
  (DBUS|DOCKER|BUILDKIT|COMPOSE|GITHUB|NIX|TURBO|VERCEL|NEXT|VITE|REACT_APP|HOLDSTRUE)_.*`);

/** The variables that a script goes without in turbo's strict mode. Undefined if turbo does more for it than we follow. */
export function withheldByTurbo(turbo: ExactCall, script: ProgramCall, files: ProjectFiles): Variables | undefined {
  const [, , task = ""] = script.argv;
  const configIn = (folder: string) =>
    readData(files, within(folder, "turbo.json")) ?? readData(files, within(folder, "turbo.jsonc"));
  const { root } = workspaceOf(files, turbo.cwd);
  const [shared, own] = [configIn(root), script.cwd === root ? undefined : configIn(script.cwd)];

  const tasksOf = (config: unknown) => at(config, "tasks") ?? at(config, "pipeline");
  const isOverridden = entriesOf(tasksOf(shared)).some(([name]) => name.endsWith(`#${task}`));
  if (isOverridden || at(tasksOf(own), task, "dependsOn") || at(tasksOf(shared), task, "dotEnv")) return undefined;

  const given = { ...process.env, ...turbo.env };
  const usual = at(shared, "pipeline") ? "loose" : (given.TURBO_ENV_MODE ?? at(shared, "envMode"));
  if ((/--env-mode[= ](\w+)/.exec(turbo.args.join(" "))?.[1] ?? usual) === "loose") return {};
  // The variables that a launcher sets could not be taken away again.
  if (turbo.launcher.length > 0) return undefined;

  const declared = [
    ...["globalEnv", "globalPassThroughEnv"].map((key) => at(shared, key)),
    ...["env", "passThroughEnv"].map((key) => at(tasksOf(own), task, key) ?? at(tasksOf(shared), task, key)),
  ].flatMap((list) => textsOf(list));
  const isDeclared = (name: string) =>
    declared.some((glob) => !glob.startsWith("!") && matches(name, glob)) &&
    !declared.some((glob) => glob.startsWith("!") && matches(name, glob.slice(1)));

  const withheld = Object.keys(given).filter((name) => !ALWAYS_PASSED.test(name) && !isDeclared(name));
  return Object.fromEntries(withheld.map((name) => [name, UNSET]));
}
