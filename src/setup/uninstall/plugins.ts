import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { scopeOfLoader } from "../../hosts/plugin/loader.ts";
import type { PluginHost } from "../../hosts/plugin/setup.ts";
import { PLUGIN_HOSTS } from "../../hosts/plugin/setups.ts";
import { readText, statOf } from "../../workspace/files.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { type Manifest, manifestKey } from "../manifest.ts";
import { isTracked } from "../tracking.ts";
import type { TouchedFile } from "./touched-file.ts";

/** Takes this worktree's loaders out of it and out of the manifest. */
export function removePlugins(worktree: Worktree, manifest: Manifest): TouchedFile[] {
  const outcomes = PLUGIN_HOSTS.flatMap((host) => removePlugin(worktree, manifest, host));
  // Those of worktrees that have gone.
  for (const key of Object.keys(manifest.plugins))
    if (!existsSync(resolve(worktree.commonDir, key))) delete manifest.plugins[key];
  return outcomes;
}

function removePlugin(worktree: Worktree, manifest: Manifest, host: PluginHost): TouchedFile[] {
  const { root } = worktree;
  const path = join(root, host.loader);
  const key = manifestKey(worktree, path);
  const noted = manifest.plugins[key];
  delete manifest.plugins[key];
  if (!statOf(path)?.isFile()) return [];

  const scope = scopeOfLoader(host, readText(path) ?? "");
  if (!scope) return noted ? [{ path, keptBecause: "which you have edited" }] : [];
  if (scope === "team" ? noted?.scope !== "team" : isTracked({ root, path }))
    return [{ path, keptBecause: "which is the team's. HOLDSTRUE_OFF=1 switches the plugin off for you alone" }];

  rmSync(path);
  for (const folder of noted?.folders ?? [])
    removeFolder(root, folder, folder === host.folder && !host.hasUsersPackages?.(root) ? host.generated : []);
  return [{ path }];
}

/** A folder that `init` made goes if it has nothing but what the host put there for our plugin's sake. */
function removeFolder(root: string, name: string, generated: readonly string[]): void {
  const folder = join(root, name);
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder) : undefined;
  if (!names?.every((each) => generated.includes(each)) || isKeptByGit(root, folder, names)) return;

  for (const each of names) rmSync(join(folder, each), { recursive: true });
  rmdirSync(folder);
}

function isKeptByGit(root: string, folder: string, names: readonly string[]): boolean {
  return names.some((name) => isTracked({ root, path: join(folder, name) }));
}
