import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILE } from "../../config/config.ts";
import type { PluginHost } from "../../hosts/plugin/setup.ts";
import { PLUGIN_HOSTS } from "../../hosts/plugin/setups.ts";
import { SETUPS } from "../../hosts/settings/all.ts";
import type { Setup } from "../../hosts/settings/setup.ts";
import { homeFolder } from "../../workspace/home.ts";
import { findProgram } from "../../workspace/programs.ts";
import type { Worktree } from "../../workspace/repository.ts";

/** The hosts of both kinds that are named, or else those that are found. */
export function chooseHosts(
  names: readonly string[],
  { root }: Worktree,
): { setups: Setup[]; pluginHosts: PluginHost[] } {
  const known = [...SETUPS, ...PLUGIN_HOSTS].map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`Unknown host "${unknown}". The hosts are ${known.join(", ")}.`);

  const hasFolder = (inProject: string, inHome: string) =>
    existsSync(join(root, inProject)) || existsSync(join(homeFolder(), inHome));
  const isChosen = (name: string, leftTraces: boolean) =>
    names.length > 0 ? names.includes(name) : leftTraces || findProgram(name) !== undefined;
  const setups = SETUPS.filter(({ name, folder, sharesFolder }) =>
    isChosen(name, !sharesFolder && hasFolder(folder, folder)),
  );
  const pluginHosts = PLUGIN_HOSTS.filter((host) => isChosen(host.name, hasFolder(host.folder, host.homeFolder)));

  if (setups.length + pluginHosts.length === 0)
    throw new Error(
      `No host was found. Name one: --host ${known.join("|")}. For an agent program of your own, write ${CONFIG_FILE} and run \`holdstrue trust\`.`,
    );
  return { setups, pluginHosts };
}
