import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../basis/digest.ts";
import { reportInit } from "../../cli/setup/init.ts";
import { currentWorktree, type Report } from "../../cli/terminal/report.ts";
import { LOCAL_CONFIG_FILE } from "../../config/config.ts";
import type { Route } from "../../hosts/settings/hook-list.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { checkPlace, writeWhole } from "../../workspace/user-files.ts";
import { formatOf } from "../formats/settings-file.ts";
import { holds } from "../host-settings.ts";
import { hiddenPatterns, type Manifest, manifestKey, readManifest, writeManifest } from "../manifest.ts";
import { excludesPath, isTracked, type Located, patternFor, updateExcludes } from "../tracking.ts";
import { settleChecks } from "./checks.ts";
import { type ConfigPlan, planConfig } from "./config.ts";
import { type HostPlan, NoPlaceError, planHost } from "./hooks.ts";
import { chooseHosts } from "./hosts.ts";
import { notePlugin, planPlugin, withPlugins } from "./plugins.ts";
import { noteServer, planServer } from "./server.ts";

interface Options {
  readonly host?: readonly string[];
  readonly team?: boolean;
  readonly hooks?: Route;
}

export function init({ host = [], team = false, hooks: route }: Options): Report {
  const worktree = currentWorktree();
  const manifest = readManifest(worktree);
  const [setups, pluginHosts] = chooseHosts(host, worktree);
  const plugins = pluginHosts.map((each) => planPlugin(worktree, each, team));
  const passedOver: string[] = [];
  const hosts = setups.flatMap((setup) => {
    try {
      return planHost(worktree, setup, team, manifest, route);
    } catch (error) {
      // A host that was only found does not keep the others from being set up.
      if (host.length > 0 || !(error instanceof NoPlaceError)) throw error;
      passedOver.push(error.message);
      return [];
    }
  });
  if (hosts.length + plugins.length === 0) throw new Error(passedOver.join("\n"));

  const servers = hosts.map((hooks) => planServer({ worktree, hooks, team, manifest }));
  const own = planConfig(worktree, team, manifest);
  const edits = hosts.flatMap(({ edits }) => edits.map(({ settings, text }) => [settings.path, text] as const));
  const serverEdits = servers.flatMap(({ edits }) => edits.map(({ path, text }) => [path, text] as const));
  const writes = new Map([...edits, ...serverEdits, ...own.writes]);
  const folders = hosts.filter(({ setup }) => setup.needsFolder).map(({ setup }) => join(worktree.root, setup.folder));

  // Nothing is written until every file is known to be usable.
  for (const path of [...writes.keys(), own.config, excludesPath(worktree)]) checkPlace(path);
  for (const folder of folders) checkPlace(folder, "folder");

  const serverFiles = servers.flatMap(({ files }) => files);
  const listed = (team ? share : hide)(worktree, manifest, hosts, serverFiles, own);
  const loaders = plugins.filter(({ scope }) => team || scope === "personal");
  const files = [...new Map([...listed, ...loaders].map((file) => [file.path, file])).values()];
  noteOriginals(worktree, manifest, hosts, own, [...writes.keys()], folders);
  for (const server of servers) noteServer(worktree, manifest, server, team ? "team" : "personal");
  const revealed = [
    ...plugins.flatMap((plan) => notePlugin(worktree, manifest, plan)),
    ...(team ? files.map(patternFor) : []),
  ];
  writeManifest(worktree, manifest);
  updateExcludes(worktree, (existing) => [
    ...existing.filter((pattern) => !revealed.includes(pattern)),
    ...hiddenPatterns(manifest),
    ...(team ? [] : [`/${LOCAL_CONFIG_FILE}`]),
  ]);

  for (const folder of folders) mkdirSync(folder, { recursive: true });
  for (const [path, text] of writes) {
    if (text === "" && manifestKey(worktree, path) in manifest.created) rmSync(path, { force: true });
    else writeWhole(path, text);
  }
  for (const { path, text } of plugins) if (text !== undefined) writeWhole(path, text);

  const checks = settleChecks(worktree);
  return withPlugins(
    reportInit({ worktree, team, hosts, servers, config: own.config, files, checks, passedOver }),
    plugins,
  );
}

/** Notes in the manifest which files are one person's, and returns them. */
function hide(
  worktree: Worktree,
  manifest: Manifest,
  hosts: readonly HostPlan[],
  serverFiles: readonly Located[],
  own: ConfigPlan,
): Located[] {
  const isTrial = (file: Located) =>
    !existsSync(file.path) || (manifestKey(worktree, file.path) in manifest.hidden && !isTracked(file));
  const files = [
    ...hosts.filter(({ shared }) => !shared).map(({ target }) => target),
    ...serverFiles,
    ...own.files.filter(isTrial),
  ];

  for (const file of files) manifest.hidden[manifestKey(worktree, file.path)] = patternFor(file);
  manifest.shared = manifest.shared.filter((key) => !(key in manifest.hidden));
  return files;
}

/** Notes in the manifest which of the team's files come from this clone, and returns them all. */
function share(
  worktree: Worktree,
  manifest: Manifest,
  hosts: readonly HostPlan[],
  serverFiles: readonly Located[],
  own: ConfigPlan,
): Located[] {
  const keyOf = ({ path }: Located) => manifestKey(worktree, path);
  const targets = hosts.map(({ target }) => target);
  const given = [
    ...targets.filter((target) => !holds(target, "team")),
    ...own.files.filter((file) => !existsSync(file.path) || (keyOf(file) in manifest.created && !isTracked(file))),
  ];
  manifest.shared = [...new Set([...manifest.shared, ...given.map(keyOf)])];

  const files = [...targets, ...serverFiles, ...own.files];
  for (const file of files) delete manifest.hidden[keyOf(file)];
  return files;
}

/** Notes in the manifest what `uninstall` needs in order to give back what is there now. */
function noteOriginals(
  worktree: Worktree,
  manifest: Manifest,
  hosts: readonly HostPlan[],
  own: ConfigPlan,
  paths: readonly string[],
  folders: readonly string[],
): void {
  const settings = hosts.flatMap(({ edits }) => edits.map((edit) => edit.settings));
  for (const path of [...paths, ...paths.map(dirname), ...folders]) {
    if (!existsSync(path)) manifest.created[manifestKey(worktree, path)] = "";
  }
  for (const [path, text] of own.writes) manifest.created[manifestKey(worktree, path)] = digest(text);
  for (const { path, text, hooks } of settings) {
    if (hooks.length === 0) manifest.empties[manifestKey(worktree, path)] = formatOf(path).empties(text);
  }
}
