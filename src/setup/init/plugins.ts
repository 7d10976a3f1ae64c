import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { personalLoader, scopeOfLoader, teamLoader } from "../../hosts/plugin/loader.ts";
import type { PluginHost } from "../../hosts/plugin/setup.ts";
import type { Scope } from "../../hosts/settings/hook-command.ts";
import { thisProgram } from "../../program.ts";
import { readText } from "../../workspace/files.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { checkPlace, shown } from "../../workspace/user-files.ts";
import { type Manifest, manifestKey } from "../manifest.ts";
import { type CheckoutFile, isTracked, patternFor } from "../tracking.ts";

/** What `init` does for one host that takes a plugin. */
export interface PluginPlan extends CheckoutFile {
  readonly host: PluginHost;
  readonly scope: Scope;
  /** The loader's new text, if it changes. */
  readonly text?: string;
}

/** Writes nothing. Throws if the loader's place is taken. */
export function planPlugin({ root }: Worktree, host: PluginHost, team: boolean): PluginPlan {
  const file = { root, path: join(root, host.loader) };
  checkPlace(file.path);
  const present = existsSync(file.path) ? (readText(file.path) ?? "") : undefined;
  const scope = present === undefined ? undefined : scopeOfLoader(host, present);
  if (present !== undefined && !scope)
    throw new Error(
      `${shown(file.path)} is not as holdstrue writes it, so it is left alone. Move it away and try again.`,
    );

  // Only `--team` changes the team's plugin.
  if (scope === "team") return { ...file, host, scope };
  if (team) return { ...file, host, scope: "team", text: teamLoader(host) };
  if (isTracked(file))
    throw new Error(`Git tracks ${shown(file.path)}, so it cannot be yours alone. Run \`holdstrue init --team\`.`);

  const [node, script] = thisProgram();
  const text = personalLoader(host, { node, script });
  return { ...file, host, scope: "personal", text: text === present ? undefined : text };
}

/** Notes in the manifest what `uninstall` needs, and what git must not see. Returns the patterns that no longer apply. */
export function notePlugin(worktree: Worktree, manifest: Manifest, plan: PluginPlan): string[] {
  const { host, root, path, scope, text } = plan;
  const key = manifestKey(worktree, path);
  const earlier = manifest.plugins[key];
  if (scope === "team" && text === undefined) return [];

  const isMissing = (file: string) => !existsSync(join(root, file));
  const generated = host.generated.map((name) => `${host.folder}/${name}`).filter(isMissing);
  const patterns = [host.loader, ...generated].map((file) => patternFor({ root, path: join(root, file) }));
  manifest.plugins[key] = {
    scope,
    folders: [...new Set([...(earlier?.folders ?? []), ...[dirname(host.loader), host.folder].filter(isMissing)])],
    hidden: scope === "team" ? [] : [...new Set([...(earlier?.hidden ?? []), ...patterns])],
  };
  return scope === "team" ? (earlier?.hidden ?? []) : [];
}
