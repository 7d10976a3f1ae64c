import { existsSync } from "node:fs";
import { join } from "node:path";
import { programIn } from "../../hosts/plugin/loader.ts";
import type { PluginHost } from "../../hosts/plugin/setup.ts";
import { HOOKS_VARIABLE } from "../../hosts/settings/hook-command.ts";
import { readText } from "../../workspace/files.ts";
import { findProgram } from "../../workspace/programs.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import type { Examination } from "./examination.ts";
import { examinePayloads } from "./payloads.ts";
import { probe } from "./probe.ts";

/** Empty if the host has no plugin of ours. */
export async function examinePlugin(worktree: Worktree, host: PluginHost): Promise<Examination[]> {
  const path = join(worktree.root, host.loader);
  const text = readText(path);
  if (!text?.includes("holdstrue")) return [];

  const problem = problemInLoader(worktree, text, shown(path)) ?? (await problemInHost(host));
  const detail = problem ?? `${host.title} loaded ${shown(path)} just now, and its server answered`;
  return [{ name: host.name, ok: problem === undefined, detail }, ...examinePayloads(worktree, host.name)];
}

function problemInLoader({ root }: Worktree, text: string, name: string): string | undefined {
  const program = programIn(text);
  if (program) {
    const missing = [program.node, program.script].find((path) => !existsSync(path));
    return missing && `${name} names ${missing}, which is missing. Run \`holdstrue init\` again.`;
  }
  if (findProgram("holdstrue") || existsSync(join(root, "node_modules", "holdstrue"))) return undefined;
  return `${name} finds holdstrue neither on the PATH nor in node_modules. Install it in one of them.`;
}

/** Starts the host in the current folder, since what it loads depends on where it starts. */
async function problemInHost({ name, title, exercise, whySilent }: PluginHost): Promise<string | undefined> {
  if (!findProgram(name)) return `\`${name}\` is not on the PATH, so it is not proved that ${title} loads the plugin.`;

  const { failure, reports } = await probe((env) => exercise(process.cwd(), { ...env, [HOOKS_VARIABLE]: "" }));
  if (!reports) return failure ?? `${title} started without our plugin. ${whySilent}`;
  return reports.find((report) => report !== "ok");
}
