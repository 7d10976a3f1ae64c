import { existsSync } from "node:fs";
import { runHost } from "../../hosts/run-host.ts";
import { routeOf } from "../../hosts/settings/hook-list.ts";
import { SERVER_NAME, wordsOf } from "../../hosts/settings/server-command.ts";
import type { Setup } from "../../hosts/settings/setup.ts";
import { findProgram } from "../../workspace/programs.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import { hasApproval } from "../formats/approvals.ts";
import type { Server } from "../formats/server-file.ts";
import { loadedSettings } from "../host-settings.ts";
import { manifestKey, readManifest } from "../manifest.ts";
import { entryFor, flawInServer, isUsersOwn, readRegistration } from "../registration.ts";
import { isTracked } from "../tracking.ts";
import type { Examination } from "./examination.ts";

/** Reads how the MCP server is registered, without starting it. */
export async function examineServer(worktree: Worktree, setup: Setup): Promise<Omit<Examination, "name">> {
  const registration = readRegistration(worktree.root, setup);
  const { path, server, problem } = registration;
  const file = shown(path);
  if (problem) return { ok: false, detail: problem };

  if (server && !server.scope) {
    const altered = `${file} has an altered MCP server. Delete its entry, or keep it as your own, and run \`holdstrue init\` again.`;
    return manifestKey(worktree, path) in readManifest(worktree).server
      ? { ok: false, detail: altered }
      : { ok: true, detail: `${file} has your own server named ${SERVER_NAME}, which is not examined` };
  }

  const isManual = isUsersOwn(registration, setup) ? !server : server?.scope !== "team" && isTracked(registration);
  if (isManual) {
    const command = setup.server.addCommand(entryFor(setup, "personal"));
    // A teammate's own entry, committed by mistake, is of no use on this machine.
    if (server) return { ok: false, detail: `${file} has one person's MCP server. Run \`holdstrue init --team\`.` };
    return (await isKnownToHost(worktree, setup))
      ? { ok: true, detail: `${setup.title} has the server from your own settings` }
      : {
          ok: false,
          detail: `${file} has no holdstrue server, and a trial does not change it. To add it for yourself: ${command}`,
        };
  }

  if (!server) return { ok: false, detail: `${file} has no holdstrue server. Run \`holdstrue init\` here.` };

  const route = routeOf(loadedSettings(worktree, setup).flatMap(({ hooks }) => hooks));
  const flaw = flawInServer(server, setup, route) ?? missingProgram(server);
  const mistake = flaw ? `${file} ${flaw}` : missingApproval(worktree, setup);
  return mistake
    ? { ok: false, detail: `${mistake}. Run \`holdstrue init${server.scope === "team" ? " --team" : ""}\` again.` }
    : { ok: true, detail: `registered in ${file}` };
}

function missingProgram({ entry, scope }: Server): string | undefined {
  const [node = "", script = ""] = wordsOf(entry);
  const missing = scope === "personal" ? [node, script].find((path) => !existsSync(path)) : undefined;
  return missing && `starts the MCP server with ${missing}, which is missing`;
}

function missingApproval(worktree: Worktree, setup: Setup): string | undefined {
  const usable = loadedSettings(worktree, setup).filter(({ problem }) => !problem);
  const missing = setup.server.approvals.find((approval) => !usable.some(({ text }) => hasApproval(text, approval)));
  return missing && `${setup.title}'s settings lack "${missing.item}" in ${missing.list.join(".")}`;
}

async function isKnownToHost({ root }: Worktree, { name }: Setup): Promise<boolean> {
  if (!findProgram(name)) return false;
  return (await runHost(name, ["mcp", "get", SERVER_NAME], { cwd: root, env: process.env })).succeeded;
}
