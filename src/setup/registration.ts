import { join } from "node:path";
import type { Fields } from "../hosts/payload.ts";
import type { Scope } from "../hosts/settings/hook-command.ts";
import type { Route } from "../hosts/settings/hook-list.ts";
import { personalLaunch, TEAM_LAUNCH } from "../hosts/settings/server-command.ts";
import type { Setup } from "../hosts/settings/setup.ts";
import { thisProgram } from "../program.ts";
import { realPath } from "../workspace/files.ts";
import { homeFolder } from "../workspace/home.ts";
import { assertReadable } from "./formats/json-document.ts";
import { lacking, type Server, serverFormatOf } from "./formats/server-file.ts";
import { explain, readSettings } from "./host-settings.ts";
import { type CheckoutFile, isTracked } from "./tracking.ts";

/** A checkout's file of MCP servers for one host, which need not exist. */
export interface Registration extends CheckoutFile {
  readonly text: string;
  readonly server?: Server | undefined;
  /** Why the file cannot be used, in a line for a person. */
  readonly problem?: string | undefined;
}

export function readRegistration(root: string, { server: { file } }: Setup): Registration {
  const { path, text, problem } = readSettings(root, file);
  if (problem) return { root, path, text, problem };

  try {
    assertReadable(file, text);
    return { root, path, text, server: serverFormatOf(file).read(text) };
  } catch (error) {
    return { root, path, text, problem: explain(path, error) };
  }
}

/** Whether the file is the one that serves all of the person's projects, as in a repository that is their home. */
export function isUsersOwn({ path }: Registration, { server }: Setup): boolean {
  return realPath(path) === realPath(join(homeFolder(), server.file));
}

/** Whose server the file has afterwards. `theirs` is the user's own, and `manual` means that the person has to add ours. */
export type ServerOwner = Scope | "theirs" | "manual";

export function ownerOf(registration: Registration, setup: Setup, team: boolean): ServerOwner {
  const { server } = registration;
  if (server && !server.scope) return "theirs";
  if (isUsersOwn(registration, setup)) return "manual";
  if (team || server?.scope === "team") return "team";
  return isTracked(registration) ? "manual" : "personal";
}

/** The server's entry as this copy of holdstrue writes it. */
export function entryFor({ server }: Setup, scope: Scope): Fields {
  return { ...(scope === "team" ? TEAM_LAUNCH : personalLaunch(...thisProgram())), ...server.options };
}

/** How our entry differs from what the host needs, in words that follow the file's name. */
export function flawInServer({ entry }: Server, { server }: Setup, route: Route): string | undefined {
  const keys = Object.keys(lacking(entry, (route === "command" && server.withoutHooks) || server.options));
  return keys.length > 0 ? `has an altered ${keys.join(" and ")} for the MCP server` : undefined;
}
