import { personalCommand, type Scope, teamCommand } from "../../hosts/settings/hook-command.ts";
import { alertHooksFor, hooksFor, type Route, routeOf } from "../../hosts/settings/hook-list.ts";
import type { Setup } from "../../hosts/settings/setup.ts";
import { thisProgram } from "../../program.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { formatOf } from "../formats/settings-file.ts";
import {
  commandsIn,
  explain,
  flawIn,
  hasTeamHooks,
  holds,
  lackIn,
  loadedSettings,
  readSettings,
  redundantSettings,
  type Settings,
} from "../host-settings.ts";
import { type Manifest, manifestKey } from "../manifest.ts";
import { isTracked } from "../tracking.ts";
import { chooseRoute } from "./route.ts";

/** What `init` does for one host. */
export interface HostPlan {
  readonly setup: Setup;
  /** The file that has the hooks afterwards. */
  readonly target: Settings;
  readonly shared: boolean;
  readonly route: Route;
  /** The new text of each settings file that changes. */
  readonly edits: readonly { readonly settings: Settings; readonly text: string }[];
}

/** Git tracks each file that could have one person's hooks. */
export class NoPlaceError extends Error {}

/** Writes nothing. Throws if a settings file cannot be used. */
export function planHost(
  worktree: Worktree,
  setup: Setup,
  team: boolean,
  manifest: Manifest,
  wanted: Route | undefined,
): HostPlan {
  const loaded = loadedSettings(worktree, setup);
  const teams = team ? readSettings(worktree.root, setup.sharedFile) : loaded.find((each) => holds(each, "team"));
  const target = teams ?? personalSettings(worktree, setup);
  const broken = [target, ...loaded].find(({ problem }) => problem);
  if (broken) throw new Error(broken.problem);

  const without = ({ path, text }: Settings, ...scopes: Scope[]) =>
    formatOf(path).remove(text, scopes, manifest.empties[manifestKey(worktree, path)] ?? {});
  const edits = redundantSettings(worktree, setup, target).map((settings) => ({
    settings,
    text: without(settings, "personal"),
  }));
  // Only `--team` changes the team's hooks.
  if (teams && !team) return { setup, target, shared: true, route: routeOf(target.hooks), edits };

  const route = chooseRoute(worktree, setup, team, target, wanted);
  const plan = { setup, target, shared: team, route, edits };
  const commandFor = (name: string) =>
    team ? teamCommand({ ...setup, name }) : personalCommand({ ...setup, name }, ...thisProgram());
  const hooks = [
    ...hooksFor(setup, commandFor(setup.name), route, team ? "team" : "personal"),
    ...alertHooksFor(setup, commandFor),
  ];
  const commands = commandsIn({ hooks });
  const isAsWanted = routeOf(target.hooks) === route && commandsIn(target).every((each) => commands.includes(each));
  if (isAsWanted && !flawIn(target, setup) && !lackIn(target, setup)) return plan;

  try {
    const text = formatOf(target.path).add(without(target, "personal", "team"), hooks);
    return { ...plan, edits: [...edits, { settings: target, text }] };
  } catch (error) {
    throw new Error(explain(target.path, error));
  }
}

function personalSettings(worktree: Worktree, setup: Setup): Settings {
  const { personalFiles, title } = setup;
  const home = setup.home(worktree);
  // Beside the team's hooks they would run twice, so a worktree that lacks those gets its own.
  const root = hasTeamHooks(home, setup) ? worktree.root : home;
  const untracked = personalFiles.map((file) => readSettings(root, file)).find((settings) => !isTracked(settings));
  if (untracked) return untracked;
  throw new NoPlaceError(
    `Git tracks ${personalFiles.join(" and ")}, so ${title} has no place for hooks that only you use. Run \`holdstrue init --team\`.`,
  );
}
